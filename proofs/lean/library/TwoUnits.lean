import Count
import Orientation
/-! ## Counting the functions of two hidden units

They are the ANDs and the ORs of two functions of one neuron. We mark all those in an array. -/
open Lean.Grind Std Classical

/-- An increasing function of two bits is an AND or an OR of two of the bits and their negations. -/
theorem Oriented.and_or {rows N} (oriented : Oriented ⟨2, rows⟩ N) :
    ∃ A B : Cone, ∃ isAnd : Bool, ∀ row ∈ rows, vec row.1 0 ≠ 0 → (row.2 ↔
      if isAnd then A.fires (vec row.1) ∧ B.fires (vec row.1)
      else A.fires (vec row.1) ∨ B.fires (vec row.1)) := by
  let gate (a b : Prop) := (N 0).fires (pattern 2 fun j => if j = 1 then a else b)
  have rises {a b c d : Prop} (first : a → c) (second : b → d) : gate a b → gate c d :=
    oriented.monotone fun j _ => by split <;> assumption
  have solves (row : Row) (mem : row ∈ rows) :
      row.2 ↔ gate ((N 1).fires (vec row.1)) ((N 2).fires (vec row.1)) := by
    rw [← oriented.solves row mem, pattern_congr]
    simp [Nat.forall_lt_succ_right]
  clear_value gate
  have kinds : (∀ a b, gate a b ↔ a ∧ ¬ a) ∨ (∀ a b, gate a b ↔ a ∧ b) ∨ (∀ a b, gate a b ↔ a ∧ a) ∨
      (∀ a b, gate a b ↔ b ∧ b) ∨ (∀ a b, gate a b ↔ a ∨ b) ∨ (∀ a b, gate a b ↔ a ∨ ¬ a) := by
    have both (p : Prop → Prop) : (∀ a, p a) ↔ p True ∧ p False :=
      ⟨fun h => ⟨h _, h _⟩, fun h a => by by_cases c : a <;> simp [c, h]⟩
    have := @rises False False True False nofun id
    have := @rises False False False True id nofun
    have := @rises True False True True id nofun
    have := @rises False True True True nofun id
    simp only [both]; clear both rises solves; grind only
  rcases kinds with h | h | h | h | h | h
  · exact ⟨N 1, (N 1).negated, true, fun row mem x => by
      simp [solves row mem, h, Cone.negated_iff _ x]⟩
  · exact ⟨N 1, N 2, true, fun row mem _ => by simp [solves row mem, h]⟩
  · exact ⟨N 1, N 1, true, fun row mem _ => by simp [solves row mem, h]⟩
  · exact ⟨N 2, N 2, true, fun row mem _ => by simp [solves row mem, h]⟩
  · exact ⟨N 1, N 2, false, fun row mem _ => by simp [solves row mem, h]⟩
  · exact ⟨N 1, (N 1).negated, false, fun row mem x => by
      simp [solves row mem, h, Cone.negated_iff _ x, Classical.em]⟩

theorem Cone.has_table (C : Cone) (points : List (List Int)) :
    ∃ t < 2 ^ points.length, C.Gives points t := by
  induction points with
  | nil => exact ⟨0, by decide, nofun⟩
  | cons y points ih =>
    obtain ⟨t, small, gives⟩ := ih
    refine ⟨2 * t + if C.fires (vec y) then 1 else 0, by rw [List.length_cons]; split <;> omega, ?_⟩
    rintro (_ | r) x found
    · cases found; split <;> simp [*]
    · rw [gives r x found, Nat.testBit_succ, show (2 * t + _) / 2 = t by split <;> omega]

def combine (isAnd : Bool) (a b : Nat) : Nat := bif isAnd then a &&& b else a ||| b

def markCombinations (tables : List Nat) (size : Nat) : Vector Bool size :=
  tables.foldl (init := .replicate size false) fun marks a =>
    tables.foldl (init := marks) fun marks b =>
      (marks.setIfInBounds (a &&& b) true).setIfInBounds (a ||| b) true

theorem markCombinations_iff {tables size t} (small : t < size) :
    (markCombinations tables size)[t] ↔
      ∃ a ∈ tables, ∃ b ∈ tables, ∃ isAnd, combine isAnd a b = t := by
  have fold (step : Vector Bool size → Nat → Vector Bool size) (adds : Nat → Prop)
      (each : ∀ marks a, (step marks a)[t] ↔ marks[t] ∨ adds a) (list : List Nat) (marks) :
      (list.foldl step marks)[t] ↔ marks[t] ∨ ∃ a ∈ list, adds a := by
    induction list generalizing marks <;> simp [*, _root_.or_assoc]
  refine (fold _ _ (fun _ a => fold _ (∃ isAnd, combine isAnd a · = t) ?_ _ _) _ _).trans (by simp)
  simp [Vector.getElem_setIfInBounds, combine, _root_.or_assoc, or_comm, or_left_comm]

def countsTwoUnits (tree : Branch) (points : List Point) (count : Nat) : Bool :=
  let marks := markCombinations (tree.tables 0 0) (2 ^ points.length)
  tree.isValid (points.map homogeneous) 0 0 &&
    (List.range (2 ^ points.length)).countP (marks[·]?.getD false) == count

variable (K : Type) [CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- Two hidden units have as many functions as there are marks. -/
theorem count_of_two_units {tree points count} (checked : countsTwoUnits tree points count) :
    howMany points (Realizable K 2) = count := by
  obtain ⟨valid, total⟩ := Bool.and_eq_true_iff.1 checked
  have listing := tree.lists (by decide) valid
  rw [← eq_of_beq total]
  refine List.countP_congr fun t small => ?_
  rw [List.mem_range] at small
  rw [Vector.getElem?_eq_getElem small, Option.getD_some, markCombinations_iff, decide_eq_true_eq]
  constructor
  · intro realizable
    obtain ⟨N, oriented⟩ := exists_oriented realizable
    obtain ⟨A, B, isAnd, labels⟩ := oriented.and_or
    obtain ⟨a, smallA, givesA⟩ := A.has_table (points.map homogeneous)
    obtain ⟨b, smallB, givesB⟩ := B.has_table (points.map homogeneous)
    refine ⟨a, listing.complete a smallA (Nat.mod_one a) A givesA,
      b, listing.complete b smallB (Nat.mod_one b) B givesB, isAnd, ?_⟩
    refine Nat.eq_of_testBit_eq fun r => ?_
    rw [List.length_map] at smallA smallB
    by_cases inside : r < points.length
    · have found : (points.map homogeneous)[r]? = some (homogeneous points[r]) := by simp [inside]
      have label := forall_rows.1 labels r _ found (Int.ne_of_gt (homogeneous_pos _))
      rw [Bool.eq_iff_iff, label]
      cases isAnd <;> simp [combine, givesA r _ found, givesB r _ found]
    · have off {n : Nat} (h : n < 2 ^ points.length) : n.testBit r = false :=
        Nat.testBit_lt_two_pow (Nat.lt_of_lt_of_le h (Nat.pow_le_pow_right (by decide) (by omega)))
      cases isAnd <;> simp [combine, off small, off smallA, off smallB]
  · rintro ⟨a, memA, b, memB, isAnd, rfl⟩
    obtain ⟨-, u, givesA⟩ := listing.sound a memA
    obtain ⟨-, v, givesB⟩ := listing.sound b memB
    refine realizable_of_weights K (hidden := [u, v]) (output := [bif isAnd then -2 else -1, 1, 1])
      (Bool.and_eq_true_iff.2 ⟨rfl, List.all_eq_true.2 (forall_rows.2 fun r x found => ?_)⟩)
    simp only [List.map, givesA r x found, givesB r x found]
    cases isAnd <;> simp only [combine, cond, Nat.testBit_and, Nat.testBit_or] <;>
      cases a.testBit r <;> cases b.testBit r <;> rfl
