import Cone
import Reading
/-! ## Counting the functions of one neuron

A tree labels the points one after another, in both ways. Each branch ends in weights or in a
Farkas witness. A *table* is a labelling, as the bits of a number. No symmetry is used. -/
open Lean.Grind Std Classical

inductive Branch
  | leaf (weights : Weights)
  /-- Places of points that have their labels already, and multipliers. -/
  | deadEnd (witness : List (Nat × Nat))
  | split (firing silent : Branch)

/-- The weights give the points from place `r` on the labels in the table. -/
def Weights.gives (w : Weights) (table : Nat) : List (List Int) → (r : Nat) → Bool
  | [], _ => true
  | x :: points, r => w.fires x == table.testBit r && w.gives table points (r + 1)

/-- Check a branch on which the first `depth` points have the labels in `table`. -/
def Branch.isValid (points : List (List Int)) : Branch → (depth table : Nat) → Bool
  | leaf w, depth, table => depth == points.length && w.gives table points 0
  | deadEnd witness, depth, table => witness.all (·.1 < depth) &&
      isWitness (witness.filterMap fun (r, k) => points[r]?.map fun x => ((x, table.testBit r), k))
  | split firing silent, depth, table => depth < points.length &&
      firing.isValid points (depth + 1) (table + 2 ^ depth) &&
      silent.isValid points (depth + 1) table

/-- The tables at the leaves. -/
def Branch.tables : Branch → (depth table : Nat) → List Nat
  | leaf _, _, table => [table]
  | deadEnd _, _, _ => []
  | split firing silent, depth, table =>
    firing.tables (depth + 1) (table + 2 ^ depth) ++ silent.tables (depth + 1) table

def Weights.Gives (w : Weights) (points : List (List Int)) (table : Nat) : Prop :=
  ∀ r x, points[r]? = some x → w.fires x = table.testBit r

def Cone.Gives (C : Cone) (points : List (List Int)) (table : Nat) : Prop :=
  ∀ r x, points[r]? = some x → (C.fires (vec x) ↔ table.testBit r)

theorem Weights.gives_sound {w : Weights} {table points start}
    (checked : w.gives table points start) (r x) (found : points[r]? = some x) :
    w.fires x = table.testBit (start + r) := by
  induction points generalizing start r with
  | nil => contradiction
  | cons y points ih =>
    obtain ⟨first, rest⟩ := Bool.and_eq_true_iff.1 checked
    cases r with
    | zero => cases found; exact eq_of_beq first
    | succ r => rw [ih rest r found, Nat.add_assoc, Nat.add_comm 1]

/-- Those tables that begin with the `depth` bits of `start`, and that a neuron can give, are
listed, each once. -/
structure Listing (points : List (List Int)) (depth start : Nat) (tables : List Nat) : Prop where
  distinct : tables.Nodup
  begins : ∀ t ∈ tables, t % 2 ^ depth = start
  sound : ∀ t ∈ tables, t < 2 ^ points.length ∧ ∃ w : Weights, w.Gives points t
  complete : ∀ t < 2 ^ points.length, t % 2 ^ depth = start →
    ∀ C : Cone, C.Gives points t → t ∈ tables

/-- A valid tree lists the tables of its branch. -/
theorem Branch.lists {points} (tree : Branch) {depth start} (short : start < 2 ^ depth)
    (valid : tree.isValid points depth start) :
    Listing points depth start (tree.tables depth start) := by
  induction tree generalizing depth start <;>
    simp only [isValid, Bool.and_eq_true, beq_iff_eq, List.all_eq_true, decide_eq_true_eq] at valid
  case leaf w =>
    obtain ⟨rfl, gives⟩ := valid
    refine ⟨by simp [tables], List.forall_mem_singleton.2 (Nat.mod_eq_of_lt short),
      List.forall_mem_singleton.2 ⟨short, w, fun r x found => ?_⟩, fun t small begins _ _ => ?_⟩
    · simpa using Weights.gives_sound gives r x found
    · simp [tables, ← begins, Nat.mod_eq_of_lt small]
  case deadEnd witness =>
    refine ⟨.nil, nofun, nofun, fun t _ begins C gives => ?_⟩
    refine (C.no_witness valid.2 fun term mem => ?_).elim
    simp only [List.mem_filterMap, Option.map_eq_some_iff] at mem
    obtain ⟨place, mem, x, found, rfl⟩ := mem
    simp [gives _ _ found, ← begins, valid.1 place mem]
  case split firing silent ihFiring ihSilent =>
    have one := ihFiring (by omega) valid.1.2
    have zero := ihSilent (by omega) valid.2
    have next (t) : t % 2 ^ depth = start ↔
        t % 2 ^ (depth + 1) = start + 2 ^ depth ∨ t % 2 ^ (depth + 1) = start := by
      have := Nat.mod_lt t (Nat.two_pow_pos depth)
      rcases Nat.mod_two_eq_zero_or_one (t / 2 ^ depth) with h | h <;>
        rw [Nat.mod_pow_succ, h] <;> omega
    refine ⟨List.nodup_append.2 ⟨one.distinct, zero.distinct, ?_⟩, fun t mem => ?_,
      List.forall_mem_append.2 ⟨one.sound, zero.sound⟩, fun t small begins C gives => ?_⟩
    · rintro t first _ second rfl
      have := one.begins t first; have := zero.begins t second; omega
    · exact (next t).2 ((List.mem_append.1 mem).imp (one.begins t) (zero.begins t))
    · exact List.mem_append.2
        (((next t).1 begins).imp (one.complete t small · C gives) (zero.complete t small · C gives))

theorem forall_rows {points : List Point} {table} {p : Row → Prop} :
    (∀ row ∈ rowsOf (labelled points table), p row) ↔
      ∀ r x, (points.map homogeneous)[r]? = some x → p (x, table.testBit r) := by
  simp only [rowsOf, labelled, List.forall_mem_map]
  simp only [List.mem_iff_getElem?, List.getElem?_mapIdx, List.getElem?_map, Option.map_eq_some_iff]
  exact ⟨fun h r _ ⟨x, found, same⟩ => same ▸ h _ ⟨r, x, found, rfl⟩,
    fun h _ ⟨r, x, found, same⟩ => same ▸ h r _ ⟨x, found, rfl⟩⟩

def countsNeuron (tree : Branch) (points : List Point) (count : Nat) : Bool :=
  tree.isValid (points.map homogeneous) 0 0 && (tree.tables 0 0).length == count

variable (K : Type) [CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- One neuron has as many functions as a valid tree has leaves. -/
theorem count_of_neuron {tree points count} (checked : countsNeuron tree points count) :
    howMany points (Separable K) = count := by
  obtain ⟨valid, length⟩ := Bool.and_eq_true_iff.1 checked
  have listing := tree.lists (by decide) valid
  rw [← eq_of_beq length, howMany, List.countP_eq_length_filter]
  refine ((List.perm_ext_iff_of_nodup (List.nodup_range.sublist List.filter_sublist)
    listing.distinct).2 fun t => ?_).length_eq
  simp only [List.mem_filter, List.mem_range, decide_eq_true_eq]
  constructor
  · rintro ⟨small, u, fits⟩
    obtain ⟨C, same⟩ := generic_weights u
    refine listing.complete t (by simpa) (Nat.mod_one t) C ?_
    refine (forall_rows (p := fun row => C.fires (vec row.1) ↔ row.2)).1 ?_
    exact List.forall_mem_map.2 fun e mem => by rw [same, fits e mem]
  · intro mem
    obtain ⟨small, w, gives⟩ := listing.sound t mem
    refine ⟨by simpa using small, separable_of_weights K (w := w) (List.all_eq_true.2 ?_)⟩
    exact forall_rows.2 fun r x found => beq_of_eq (gives r x found)

open Readable (next)

def Branch.read : (depth : Nat) → Reader Branch
  | 0 => pure (leaf [])
  | depth + 1 => do
    match ← word with
    | "leaf" => pure (leaf (← next))
    | "deadEnd" => pure (deadEnd (← next))
    | _ => pure (split (← read depth) (← read depth))

/-- The text begins with the greatest depth of the tree. -/
instance : Readable Branch := ⟨do Branch.read ((← next) + 1)⟩
