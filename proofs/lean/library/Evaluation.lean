import Statement
/-! ## Evaluation

A yes is a network with integer weights, which every ring has. This part also has the two facts
about widths that need no search. -/
open Lean.Grind Std
attribute [local instance] Ring.intCast

/-- A point in homogeneous coordinates, and its label. -/
abbrev Row := List Int × Bool

def rowsOf (examples : Examples) : List Row := examples.map fun e => (homogeneous e.1, e.2)

/-- The homogeneous coordinates of a point of zeros and ones. -/
def ofBits (bits : List Bool) : List Int := 1 :: bits.map fun b => bif b then 1 else 0

theorem homogeneous_bits (bits : List Bool) : homogeneous (bits.map bit) = ofBits bits := by
  have whole (b) : (bit b).den = 1 ∧ (bit b).num = bif b then 1 else 0 := by cases b <;> decide
  have common : (bits.map bit).foldr (fun c d => c.den.lcm d) 1 = 1 := by
    induction bits <;> simp [*]
  simp [homogeneous, ofBits, common, whole]

def dot : List Int → List Int → Int
  | c :: cs, w :: ws => c * w + dot cs ws
  | _, _ => 0

/-- A neuron with integer weights, the bias first. -/
abbrev Weights := List Int

def Weights.fires (w : Weights) (x : List Int) : Bool := 0 ≤ dot x w

def Weights.neuron (K : Type) [CommRing K] (w : Weights) : Neuron K :=
  ⟨(w.headD 0 : Int), w.tail.map fun c : Int => (c : K)⟩

def separates (w : Weights) (examples : Examples) : Bool :=
  (rowsOf examples).all fun (x, label) => w.fires x == label

def realizes (hidden : List Weights) (output : Weights) (width : Nat) (examples : Examples) :
    Bool :=
  hidden.length == width &&
    (rowsOf examples).all fun (x, label) => output.fires (ofBits (hidden.map (·.fires x))) == label

/-- The examples at these two places are one point with both labels. -/
def clash (first second : Nat) (examples : Examples) : Bool :=
  examples[first]?.any fun (x, label) => examples[second]? == some (x, !label)

variable (K : Type) [CommRing K]

theorem dot_cast (x w : List Int) :
    (List.zipWith (fun (c : Int) (w : K) => c * w) x (w.map fun c : Int => (c : K))).sum
      = (dot x w : K) := by
  induction x generalizing w with
  | nil => simp [dot, Ring.intCast_zero]
  | cons c cs ih =>
    cases w <;> simp [dot, ← ih, Ring.intCast_zero, Ring.intCast_add, Ring.intCast_mul]

variable [LE K]

/-- No width helps if one point has both labels. -/
theorem not_realizable_of_clash {first second examples} (checked : clash first second examples)
    (width : Nat) : ¬ Realizable K width examples := by
  rintro ⟨hidden, output, -, fits⟩
  obtain ⟨⟨x, label⟩, one, other⟩ := (Option.any_eq_true _ _).1 checked
  have one := fits _ (List.mem_of_getElem? one)
  have other := fits _ (List.mem_of_getElem? (eq_of_beq other))
  simp [one] at other

/-- **Padding.** What some hidden units compute, more do: the output gives the others weight 0. -/
theorem padding {narrow wide examples} (le : narrow ≤ wide) (h : Realizable K narrow examples) :
    Realizable K wide examples := by
  induction le with
  | refl => exact h
  | step _ ih =>
    obtain ⟨hidden, output, length, fits⟩ := ih
    refine ⟨output :: hidden, ⟨output.bias, 0 :: output.weights⟩, by simp [length], fun e mem => ?_⟩
    have bits (units : List (Neuron K)) := homogeneous_bits (units.map (·.fires e.1))
    simp only [List.map_map, Function.comp_def] at bits
    rw [← fits e mem, Neuron.fires, Neuron.fires, decide_eq_decide, bits, bits]
    simp [ofBits, Semiring.mul_zero, AddCommMonoid.zero_add]

variable [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- Integer weights do in `K` what they do in the integers. -/
theorem Weights.neuron_fires (w : Weights) (x : Point) :
    (w.neuron K).fires x = w.fires (homogeneous x) := by
  have same : dot (homogeneous x) (w.headD 0 :: w.tail) = dot (homogeneous x) w := by
    cases w <;> simp [homogeneous, dot]
  have cast := dot_cast K (homogeneous x) (w.headD 0 :: w.tail)
  rw [List.map_cons, same] at cast
  rw [Neuron.fires, Weights.fires, decide_eq_decide, Weights.neuron, cast]
  refine ⟨fun h => ?_, OrderedRing.nonneg_intCast_of_nonneg _⟩
  exact OrderedRing.le_of_intCast_le_intCast (R := K) _ _ (by rwa [Ring.intCast_zero])

theorem separable_of_weights {w examples} (checked : separates w examples) :
    Separable K examples :=
  ⟨w.neuron K, by simpa [separates, rowsOf, Weights.neuron_fires] using checked⟩

theorem realizable_of_weights {hidden output width examples}
    (checked : realizes hidden output width examples) : Realizable K width examples := by
  obtain ⟨length, checked⟩ := Bool.and_eq_true_iff.1 checked
  refine ⟨hidden.map (·.neuron K), output.neuron K, by simpa using length, fun e mem => ?_⟩
  have fits := List.all_eq_true.1 checked _ (List.mem_map_of_mem mem)
  simpa [← homogeneous_bits, Function.comp_def, Weights.neuron_fires] using fits
