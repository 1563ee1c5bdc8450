import Evaluation
/-! ## Generic weights and Farkas's lemma

To prove a no, we forget a neuron's weights and keep the set of integer vectors v with (b, w)·v > 0.
Ties are broken by the first nonzero entry of v, as a tiny nudge of the weights would break them.
Nothing after this part mentions the ring. -/
open Lean.Grind Std

/-- An integer vector. Entry 0 multiplies the bias. -/
abbrev Vec := Nat → Int

def vec (entries : List Int) : Vec := fun i => entries.getD i 0

/-- A neuron with no ties: it fires on just one of v and -v, and on sums of vectors it fires on. -/
structure Cone where
  fires : Vec → Prop
  add : ∀ {u v}, fires u → fires v → fires fun i => u i + v i
  zero : ¬ fires fun _ => 0
  total : ∀ v i, v i ≠ 0 → fires v ∨ fires fun i => - v i

theorem Cone.congr (C : Cone) {u v : Vec} (h : C.fires u) (same : ∀ i, u i = v i) : C.fires v :=
  funext same ▸ h

theorem Cone.neg_iff (C : Cone) {v : Vec} {i} (nonzero : v i ≠ 0) :
    C.fires (fun i => - v i) ↔ ¬ C.fires v :=
  ⟨fun neg pos => C.zero (C.congr (C.add neg pos) fun _ => by omega),
    (C.total v i nonzero).resolve_left⟩

theorem Cone.scale (C : Cone) {v : Vec} (h : C.fires v) {k : Int} (pos : 0 < k) :
    C.fires fun i => k * v i := by
  obtain ⟨k, rfl⟩ := Int.eq_succ_of_zero_lt pos
  induction k with
  | zero => exact C.congr h (by simp)
  | succ k ih => exact C.congr (C.add (ih (by omega)) h) (by simp [Int.add_mul])

theorem Cone.scale_iff (C : Cone) {v : Vec} {i} (nonzero : v i ≠ 0) {k : Int} (pos : 0 < k) :
    C.fires (fun i => k * v i) ↔ C.fires v := by
  refine ⟨fun h => (C.total v i nonzero).resolve_right fun neg => ?_, (C.scale · pos)⟩
  exact C.zero (C.congr (C.add h (C.scale neg pos)) (by simp [Int.mul_neg, Int.add_right_neg]))

/-- The vectors whose first nonzero entry is positive. -/
def Cone.lexicographic : Cone where
  fires v := ∃ k, 0 < v k ∧ ∀ j < k, v j = 0
  add := by
    rintro u v ⟨k, _, beforeK⟩ ⟨l, _, beforeL⟩
    refine ⟨min k l, ?_, fun j _ => ?_⟩
    · have := beforeK l; have := beforeL k; grind
    · have := beforeK j; have := beforeL j; dsimp only; omega
  zero := by simp
  total v i := by
    induction i using Nat.strongRecOn with | _ i ih =>
    intro nonzero
    by_cases first : ∀ j < i, v j = 0
    · refine (Int.lt_or_gt_of_ne nonzero).symm.imp (⟨i, ·, first⟩) fun _ => ⟨i, by simpa, ?_⟩
      simpa using first
    · obtain ⟨j, earlier, nonzero⟩ : ∃ j, j < i ∧ v j ≠ 0 := by simpa using first
      exact ih j earlier nonzero

structure LinearMap where
  apply : Vec → Vec
  add : ∀ u v i, apply (fun i => u i + v i) i = apply u i + apply v i

/-- A neuron composed with a linear map. Where the map gives 0, the neuron itself decides. -/
def Cone.after (C : Cone) (map : LinearMap) : Cone :=
  let ⟨map, linear⟩ := map
  have zero (i) : map (fun _ => 0) i = 0 := by
    have := linear (fun _ => 0) (fun _ => 0) i; simp only [Int.add_zero] at this; omega
  have neg (v : Vec) (i) : map (fun i => - v i) i = - map v i := by
    have := linear v (fun i => - v i) i; simp only [Int.add_right_neg, zero] at this; omega
  { fires v := C.fires (map v) ∨ (∀ i, map v i = 0) ∧ C.fires v
    add := by
      rintro u v (p | ⟨tieU, p⟩) (q | ⟨tieV, q⟩)
      · exact .inl (C.congr (C.add p q) (by simp [linear]))
      · exact .inl (C.congr p (by simp [linear, tieV]))
      · exact .inl (C.congr q (by simp [linear, tieU]))
      · exact .inr ⟨by simp [linear, tieU, tieV], C.add p q⟩
    zero h := C.zero (h.elim (C.congr · zero) (·.2))
    total v i nonzero := by
      by_cases tie : ∀ j, map v j = 0
      · exact (C.total v i nonzero).imp (.inr ⟨tie, ·⟩) (.inr ⟨by simp [neg, tie], ·⟩)
      · obtain ⟨j, nonzero⟩ := Classical.not_forall.1 tie
        exact (C.total _ j nonzero).imp .inl fun h => .inl (C.congr h (by simp [neg])) }

theorem Cone.after_iff (C : Cone) {map : LinearMap} {v} (w : Vec) (i) (nonzero : w i ≠ 0)
    (image : ∀ i, map.apply v i = w i) : (C.after map).fires v ↔ C.fires w := by
  cases funext image
  exact or_iff_left fun h => nonzero (h.1 i)

/-- **Negation.** The neuron with its weights and bias negated. -/
def Cone.negated (C : Cone) : Cone := C.after ⟨fun v i => - v i, fun _ _ _ => Int.neg_add⟩

theorem Cone.negated_iff (C : Cone) {v : Vec} {i} (nonzero : v i ≠ 0) :
    C.negated.fires v ↔ ¬ C.fires v :=
  (C.after_iff _ i (by simpa) fun _ => rfl).trans (C.neg_iff nonzero)

theorem homogeneous_pos (x : Point) : 0 < vec (homogeneous x) 0 := by
  simp only [vec, homogeneous, List.getD_cons_zero, Int.natCast_pos]
  induction x with
  | nil => simp
  | cons c _ ih => exact Nat.lcm_pos c.den_pos ih

/-! A Farkas witness is a list of terms whose signed multiples add up to 0. -/

/-- A vector, whether the neuron fires on it, and a multiplier. -/
abbrev Term := Row × Nat

/-- k·xs + ys. -/
def addMultiple (k : Int) : List Int → List Int → List Int
  | [], ys => ys
  | x :: xs, [] => k * x :: addMultiple k xs []
  | x :: xs, y :: ys => (k * x + y) :: addMultiple k xs ys

def signedSum : List Term → List Int
  | [] => []
  | ((v, fires), k) :: terms => addMultiple (bif fires then k else -k) v (signedSum terms)

def nonzero (v : List Int) : Bool := v.any (· != 0)

def isWitness (terms : List Term) : Bool :=
  !terms.isEmpty && terms.all (fun ((v, _), k) => nonzero v && k != 0) && !nonzero (signedSum terms)

theorem vec_addMultiple (k xs ys i) : vec (addMultiple k xs ys) i = k * vec xs i + vec ys i := by
  fun_induction addMultiple k xs ys generalizing i <;> cases i <;> simp_all [vec]

theorem nonzero_iff {v} : nonzero v ↔ ∃ i, vec v i ≠ 0 := by
  induction v with
  | nil => simp [nonzero, vec]
  | cons c v ih => rw [← Nat.or_exists_add_one]; simp_all [nonzero, vec]

/-- **Farkas's lemma**, the easy half. The neuron would fire on the signed sum, which is 0. -/
theorem Cone.no_witness (C : Cone) {terms} (witness : isWitness terms)
    (sides : ∀ t ∈ terms, C.fires (vec t.1.1) ↔ t.1.2) : False := by
  simp only [isWitness, Bool.and_eq_true, List.all_eq_true, Bool.not_eq_true', bne_iff_ne]
    at witness
  obtain ⟨⟨nonempty, proper⟩, cancels⟩ := witness
  suffices terms = [] ∨ C.fires (vec (signedSum terms)) from
    C.zero (C.congr (this.resolve_left (by simpa using nonempty))
      (by simpa [cancels] using @nonzero_iff (signedSum terms)))
  clear nonempty cancels
  induction terms with
  | nil => simp
  | cons t terms ih =>
    obtain ⟨⟨v, fires⟩, k⟩ := t
    rw [List.forall_mem_cons] at sides proper
    obtain ⟨i, entry⟩ := nonzero_iff.1 proper.1.1
    have pos : (0 : Int) < k := by have := proper.1.2; omega
    have first : C.fires fun i => (bif fires then k else -k : Int) * vec v i := by
      cases fires
      · have opposite := (C.neg_iff entry).2 (by simpa using sides.1)
        exact C.congr (C.scale opposite pos) (by simp [Int.mul_neg, Int.neg_mul])
      · exact C.scale (sides.1.2 rfl) pos
    right
    rcases ih sides.2 proper.2 with rfl | rest
    · exact C.congr first fun i => by rw [signedSum, vec_addMultiple]; simp [signedSum, vec]
    · exact C.congr (C.add first rest) fun i => by rw [signedSum, vec_addMultiple]

/-- The examples at these places, with these multipliers, are a witness. -/
def refutesNeuron (places : List (Nat × Nat)) (examples : Examples) : Bool :=
  isWitness (places.filterMap fun (r, k) => (rowsOf examples)[r]?.map (·, k))

variable {K : Type} [CommRing K]
attribute [local instance] Ring.intCast

/-- The weighted sum of a vector. -/
def height : List K → Vec → K
  | [], _ => 0
  | w :: ws, v => (v 0 : K) * w + height ws fun i => v (i + 1)

theorem height_add (ws : List K) (u v : Vec) :
    height ws (fun i => u i + v i) = height ws u + height ws v := by
  induction ws generalizing u v with
  | nil => exact (Semiring.add_zero 0).symm
  | cons w ws ih => simp only [height, ih, Ring.intCast_add]; grind only

theorem height_zero (ws : List K) : height ws (fun _ => 0) = 0 := by
  induction ws <;> simp [height, Ring.intCast_zero, Semiring.zero_mul, Semiring.add_zero, *]

theorem height_vec (ws : List K) (v : List Int) :
    height ws (vec v) = (List.zipWith (fun (c : Int) (w : K) => c * w) v ws).sum := by
  induction v generalizing ws with
  | nil => exact height_zero ws
  | cons c v ih => cases ws with
    | nil => rfl
    | cons w ws => exact congrArg _ (ih ws)

variable [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K]

/-- **Generic weights.** Every neuron can be rid of its ties, and keep its value at each point. -/
theorem generic_weights (u : Neuron K) :
    ∃ C : Cone, ∀ x, C.fires (vec (homogeneous x)) ↔ u.fires x := by
  let sum := height (u.bias :: u.weights)
  have add : ∀ u v, sum (fun i => u i + v i) = sum u + sum v := height_add _
  have zero : sum (fun _ => 0) = 0 := height_zero _
  have value (x) : u.fires x ↔ 0 ≤ sum (vec (homogeneous x)) := by
    simp [Neuron.fires, sum, height_vec]
  clear_value sum
  let tie := Cone.lexicographic
  refine ⟨⟨fun v => 0 < sum v ∨ sum v = 0 ∧ tie.fires v, ?_, ?_, ?_⟩, fun x => ?_⟩
  · intro u v
    have := @tie.add u v
    rw [add]; clear add zero value; grind only
  · have := tie.zero
    clear add value; grind only
  · intro v i nonzero
    have opposite := add v fun i => - v i
    simp only [Int.add_right_neg, zero] at opposite
    have := tie.total v i nonzero
    clear add zero value; grind only
  · have : tie.fires (vec (homogeneous x)) := ⟨0, homogeneous_pos x, by simp⟩
    simp only [value, this, and_true]
    exact Std.le_iff_lt_or_eq.trans (or_congr_right eq_comm) |>.symm

variable (K) in
theorem not_separable_of_witness {places examples} (checked : refutesNeuron places examples) :
    ¬ Separable K examples := by
  rintro ⟨u, fits⟩
  obtain ⟨C, same⟩ := generic_weights u
  refine C.no_witness checked fun t mem => ?_
  simp only [List.mem_filterMap, Option.map_eq_some_iff] at mem
  obtain ⟨_, -, row, found, rfl⟩ := mem
  obtain ⟨e, mem, rfl⟩ := List.mem_map.1 (List.mem_of_getElem? found)
  simp [same, fits e mem]
