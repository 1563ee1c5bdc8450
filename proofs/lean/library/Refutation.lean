import Premises
import Reading
/-! ## Refutations

Each step adds a clause: a premise, or one that follows by unit propagation, as in LRAT. Literal 2v
says that fact v holds, and 2v + 1 that it does not. A clause is a set of literals, held as the bits
of a number, since that is what the kernel computes with fastest. -/
open Lean.Grind Std

inductive Step
  | premise (rule : Rule) (literals : List Nat)
  /-- Each hint is a clause and the literal that it forces. The clause `conflict` then fails. -/
  | derive (hints : List (Nat × Nat)) (conflict : Nat)

/-- Any two functions will do: the steps check each clause before it is used. -/
structure Refutation extends Setting where
  fact : Nat → Fact
  clause : Nat → Nat

/-- A binary search tree, in which the kernel looks up facts and clauses. -/
inductive Lookup (α : Type)
  | leaf (value : α)
  | node (middle : Nat) (below above : Lookup α)

def Lookup.get (i : Nat) : Lookup α → α
  | leaf value => value
  | node middle below above => bif Nat.ble middle i then above.get i else below.get i

/-- Evaluate a number before going on. The kernel is lazy, and would pile up the work. -/
@[inline] def strictly (n : Nat) (next : Nat → Bool) : Bool :=
  match n with
  | 0 => next 0
  | n + 1 => next n.succ

theorem strictly_eq (n next) : strictly n next = next n := by cases n <;> rfl

def isSubset (a b : Nat) : Bool := Nat.beq (Nat.lor a b) b

def withLiteral (clause literal : Nat) : Nat := Nat.lor clause (Nat.shiftLeft 1 literal)

namespace Refutation
variable (R : Refutation)

/-- With the literals of `denied` false, the hints reach a conflict, by clauses before `known`. -/
def propagates (known conflict : Nat) : List (Nat × Nat) → Nat → Bool
  | [], denied => Nat.blt conflict known && isSubset (R.clause conflict) denied
  | (hint, forced) :: hints, denied =>
    Nat.blt hint known && isSubset (R.clause hint) (withLiteral denied forced) &&
      strictly (withLiteral denied (Nat.xor forced 1)) (propagates known conflict hints)

def justifies (number : Nat) : Step → Bool
  | .premise rule literals => literals.all (R.clause number).testBit &&
      forbids R.toSetting (literals.map fun l => (R.fact (l / 2), l % 2 == 1)) rule
  | .derive hints conflict => R.propagates number conflict hints (R.clause number)

/-- The steps justify the clauses from `number` up to, but not including, `stop`. -/
def checks (stop : Nat) : List Step → Nat → Bool
  | [], number => number == stop
  | step :: steps, number => R.justifies number step && strictly (number + 1) (checks stop steps)

def IsTrue (N : Network) (literal : Nat) : Prop :=
  (R.fact (literal / 2)).Holds R.toSetting N ↔ literal % 2 = 0

def Satisfies (N : Network) (clause : Nat) : Prop := ∃ l, clause.testBit l ∧ R.IsTrue N l

/-- The first `count` clauses hold of every supposed network. -/
def Proved (count : Nat) : Prop :=
  ∀ N, Leader R.toSetting N → ∀ number < count, R.Satisfies N (R.clause number)

/-- The refutation is about this question, its symmetries are valid, and clause `last` is empty. -/
def settles (width : Nat) (examples : Examples) (last : Nat) : Bool :=
  R.width == width && R.rows == rowsOf examples && R.isValid && R.clause last == 0

variable {R} {N : Network}

theorem Satisfies.subset {a b} (h : R.Satisfies N a) (subset : isSubset a b) : R.Satisfies N b := by
  rw [← show a ||| b = b from Nat.eq_of_beq_eq_true subset]
  exact h.imp fun l ⟨mem, holds⟩ => ⟨by simp [mem], holds⟩

theorem Satisfies.split {clause literal} (h : R.Satisfies N (withLiteral clause literal)) :
    R.Satisfies N clause ∨ R.IsTrue N literal := by
  obtain ⟨l, (mem : (clause ||| 1 <<< literal).testBit l), holds⟩ := h
  simp only [Nat.testBit_or, Nat.one_shiftLeft, Nat.testBit_two_pow, Bool.or_eq_true] at mem
  exact mem.imp (⟨l, ·, holds⟩) fun same => by simp_all

/-- Unit propagation is sound: each forced literal is true, unless a denied one is. -/
theorem propagates_sound {known conflict hints denied}
    (earlier : ∀ number < known, R.Satisfies N (R.clause number))
    (checked : R.propagates known conflict hints denied) : R.Satisfies N denied := by
  induction hints generalizing denied <;>
    simp only [propagates, strictly_eq, Bool.and_eq_true, Nat.blt_eq] at checked
  case nil => exact (earlier _ checked.1).subset checked.2
  case cons hint _ ih =>
    refine ((earlier _ checked.1.1).subset checked.1.2).split.elim id fun forced => ?_
    refine (ih checked.2).split.resolve_right fun opposite => ?_
    have sameFact : Nat.xor hint.2 1 / 2 = hint.2 / 2 := by simp [Nat.xor_div_two]
    have otherSign : Nat.xor hint.2 1 % 2 = 1 ↔ ¬ hint.2 % 2 = 1 := by simp
    rw [IsTrue] at forced opposite
    rw [sameFact, forced] at opposite
    omega

theorem Proved.step {number step} (proved : R.Proved number) (checked : R.justifies number step) :
    R.Proved (number + 1) := by
  refine fun N leader => Nat.forall_lt_succ_right.2 ⟨proved N leader, ?_⟩
  cases step with
  | derive => exact propagates_sound (proved N leader) checked
  | premise rule literals =>
    obtain ⟨listed, forbidden⟩ := Bool.and_eq_true_iff.1 checked
    refine Classical.byContradiction fun fails => rule.sound leader (fun _ _ has => ?_) forbidden
    obtain ⟨l, mem, ⟨⟩⟩ := List.mem_map.1 (List.contains_iff_mem.1 has)
    have untrue : ¬ R.IsTrue N l := fun h => fails ⟨l, List.all_eq_true.1 listed l mem, h⟩
    by_cases h : (R.fact (l / 2)).Holds R.toSetting N <;> simpa [IsTrue, h] using untrue

theorem Proved.none : R.Proved 0 := by simp [Proved]

/-- The kernel takes the steps a few at a time, which bounds its memory. -/
theorem Proved.more {start stop} (proved : R.Proved start) (steps)
    (checked : R.checks stop steps start) : R.Proved stop := by
  induction steps generalizing start <;>
    simp only [checks, strictly_eq, Bool.and_eq_true, beq_iff_eq] at checked
  case nil => exact checked ▸ proved
  case cons ih => exact ih (proved.step checked.1) checked.2

variable (K : Type) [CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- **Soundness.** If the empty clause is proved, no network fits the examples. -/
theorem Proved.not_realizable {width examples last} (proved : R.Proved (last + 1))
    (checked : R.settles width examples last) : ¬ Realizable K width examples := by
  simp only [settles, Bool.and_eq_true, beq_iff_eq] at checked
  obtain ⟨⟨⟨rfl, rows⟩, valid⟩, empty⟩ := checked
  intro realizable
  have some := exists_oriented realizable
  obtain ⟨N, leader⟩ := exists_leader valid (by rwa [← rows] at some)
  obtain ⟨l, mem, -⟩ := proved N leader last (by omega)
  simp [empty] at mem

end Refutation

open Readable (next)

instance : Readable Symmetry where
  next := do
    match ← word with
    | "swap" => pure (.swap (← next) (← next))
    | _ => pure (.inputs (← next) (← next))

instance : Readable Fact where
  next := do
    match ← word with
    | "side" => pure (.side (← next) (← next))
    | "falls" => pure (.falls (← next) (← next) (← next))
    | "differs" => pure (.differs (← next) (← next) (← next))
    | _ => pure (.agree (← next) (← next))

instance : Readable Rule where
  next := do
    match ← word with
    | "link" => pure (.link (← next) (← next))
    | "threshold" => pure (.threshold (← next) (← next))
    | "orient" => pure (.orient (← next))
    | "fall" => pure (.fall (← next) (← next) (← next))
    | "slope" => pure (.slope (← next) (← next))
    | "differ" => pure (.differ (← next) (← next) (← next))
    | "cut" => pure (.cut (← next) (← next))
    | _ => pure (.order (← next) (← next))

instance : Readable Step where
  next := do
    match ← word with
    | "premise" => pure (.premise (← next) (← next))
    | _ => pure (.derive (← next) (← next))

/-- A whole refutation: the string, the comparisons, the facts, and each clause with its step. -/
abbrev Transcript := List Cell × List Comparison × List Fact × List (List Nat × Step)

def Transcript.refutes (transcript : Transcript) (width : Nat) (examples : Examples) : Bool :=
  let (string, comparisons, facts, steps) := transcript
  let facts := facts.toArray
  let clauses := steps.toArray.map (·.1.foldl withLiteral 0)
  let R : Refutation :=
    { width, rows := rowsOf examples, string, comparisons
      fact := (facts.getD · (.agree 0 0)), clause := (clauses.getD · 0) }
  let last := steps.length - 1
  R.checks (last + 1) (steps.map (·.2)) 0 && R.settles width examples last

variable (K : Type) [CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

theorem not_realizable_of_transcript {transcript : Transcript} {width examples}
    (checked : transcript.refutes width examples) : ¬ Realizable K width examples :=
  have ⟨steps, rest⟩ := Bool.and_eq_true_iff.1 checked
  (Refutation.Proved.none.more _ steps).not_realizable K rest
