import Cone
/-! ## Networks, and their orientation

Unit 0 is the output, and the hidden units are 1 to `width`. So entry j of a vector of the output
belongs to unit j. -/
open Lean.Grind Std Classical

abbrev Network := Nat → Cone

/-- The vector that the output sees when just the hidden units in `on` fire. -/
noncomputable def pattern (width : Nat) (on : Nat → Prop) : Vec :=
  fun j => if j = 0 ∨ j ≤ width ∧ on j then 1 else 0

/-- A neuron fires on this vector if its weight j is positive. -/
def axis (j : Nat) : Vec := fun i => if i = j then 1 else 0

structure Problem where
  width : Nat
  rows : List Row

def Problem.SolvedBy (P : Problem) (N : Network) : Prop :=
  ∀ row ∈ P.rows, (N 0).fires (pattern P.width fun j => (N j).fires (vec row.1)) ↔ row.2

/-- A solution whose output has a positive weight on each hidden unit. -/
structure Oriented (P : Problem) (N : Network) : Prop where
  solves : P.SolvedBy N
  positive : ∀ j < P.width, (N 0).fires (axis (j + 1))

theorem pattern_congr {width} {a b : Nat → Prop} (same : ∀ j < width, a (j + 1) ↔ b (j + 1)) :
    pattern width a = pattern width b := by
  funext j
  cases j with
  | zero => simp [pattern]
  | succ j => by_cases inside : j < width <;> simp [pattern, Nat.succ_le_iff, inside, same]

theorem vec_ofBits (bits : List Bool) :
    vec (ofBits bits) = pattern bits.length fun j => bits.getD (j - 1) false := by
  funext j
  cases j with
  | zero => simp [pattern, vec, ofBits]
  | succ j =>
    by_cases inside : j < bits.length <;> simp [pattern, vec, ofBits, Nat.succ_le_iff, inside]

/-- **Orientation.** Negate each hidden unit on which the output has a negative weight. The output
makes up for that by reading 1 - u in place of u. -/
theorem orientation {P : Problem} {N} (points : ∀ row ∈ P.rows, vec row.1 0 ≠ 0)
    (solves : P.SolvedBy N) : ∃ M, Oriented P M := by
  let negative (j) := j ≠ 0 ∧ j ≤ P.width ∧ ¬ (N 0).fires (axis j)
  let output := (N 0).after
    ⟨fun v j => if negative j then v 0 - v j else v j, fun u v j => by dsimp only; split <;> omega⟩
  refine ⟨fun j => if j = 0 then output else if negative j then (N j).negated else N j, ?_, ?_⟩
  · intro row mem
    show output.fires _ ↔ _
    refine ((N 0).after_iff _ 0 (by simp [pattern]) fun j => ?_).trans (solves row mem)
    have negated := (N j).negated_iff (points row mem)
    by_cases h : negative j
    · simp only [pattern, if_pos h, h.1, h.2.1, if_false, negated]
      by_cases fires : (N j).fires (vec row.1) <;> simp [fires]
    · by_cases zero : j = 0 <;> simp only [pattern, if_neg h, zero, if_false, true_or]
      simp [negative]
  · intro j inside
    by_cases h : (N 0).fires (axis (j + 1))
    · exact .inl ((N 0).congr h fun i => by simp only [axis]; grind only)
    · have opposite := ((N 0).neg_iff (i := j + 1) (by simp [axis])).2 h
      exact .inl ((N 0).congr opposite fun i => by simp only [axis]; grind only)

/-- With positive weights, the output goes on firing when more hidden units do. -/
theorem Oriented.monotone {P N} (oriented : Oriented P N) {few many : Nat → Prop}
    (more : ∀ j < P.width, few (j + 1) → many (j + 1)) (fires : (N 0).fires (pattern P.width few)) :
    (N 0).fires (pattern P.width many) := by
  suffices ∀ k, (N 0).fires (pattern P.width fun j => if j ≤ k then many j else few j) from
    (N 0).congr (this P.width) (congrFun (pattern_congr fun j (h : j + 1 ≤ _) => by simp [h]))
  intro k
  induction k with
  | zero => exact (N 0).congr fires (congrFun (pattern_congr (by simp)))
  | succ k ih =>
    have more := more k
    by_cases rises : k < P.width ∧ many (k + 1) ∧ ¬ few (k + 1)
    · refine (N 0).congr ((N 0).add ih (oriented.positive k rises.1)) fun j => ?_
      simp only [pattern, axis]; grind only
    · exact (N 0).congr ih (congrFun (pattern_congr fun j _ => by grind only))

variable {K : Type} [CommRing K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- If any network fits the examples, a generic and oriented one does. -/
theorem exists_oriented {width examples} (h : Realizable K width examples) :
    ∃ N, Oriented ⟨width, rowsOf examples⟩ N := by
  obtain ⟨hidden, output, rfl, fits⟩ := h
  obtain ⟨cone, same⟩ := skolem.1 (generic_weights (K := K))
  refine orientation (N := fun j => cone ((output :: hidden).getD j output)) ?_ ?_ <;>
    refine List.forall_mem_map.2 fun e mem => ?_
  · exact Int.ne_of_gt (homogeneous_pos e.1)
  · have seen := same output ((hidden.map (·.fires e.1)).map bit)
    rw [homogeneous_bits, vec_ofBits, List.map_map, List.length_map] at seen
    rw [← fits e mem, pattern_congr]
    · exact seen
    · simp +contextual [same]
