import Orientation
/-! ## Ordering

A symmetry turns each oriented solution into another. So if we read the same string of bits off
each solution, the one with the greatest string is at least as great as all its images. This holds
for any string, so the evidence chooses its own: the output's table, the signs of the hidden units'
weights, and then their values. -/
open Classical

/-- A unit and a vector. It is one bit of a network: whether the unit fires on the vector. -/
abbrev Cell := Nat × List Int

def Network.bit (N : Network) (cell : Cell) : Prop := (N cell.1).fires (vec cell.2)

/-- The first bits of the pairs are lexicographically at least the second bits. -/
def AtLeast : List (Prop × Prop) → Prop
  | [] => True
  | (a, b) :: rest => (b → a) ∧ ((a ↔ b) → AtLeast rest)

/-- Among the good networks, one has the greatest string. -/
theorem exists_greatest (string : List Cell) (good : Network → Prop) (some : ∃ N, good N) :
    ∃ N, good N ∧ ∀ M, good M → AtLeast (string.map fun c => (N.bit c, M.bit c)) := by
  induction string generalizing good with
  | nil => exact some.imp fun N h => ⟨h, fun _ _ => trivial⟩
  | cons c string ih =>
    by_cases one : ∃ N, good N ∧ N.bit c
    · obtain ⟨N, ⟨h, on⟩, best⟩ := ih _ one
      exact ⟨N, h, fun M h => ⟨fun _ => on, fun same => best M ⟨h, same.1 on⟩⟩⟩
    · obtain ⟨N, h, best⟩ := ih good some
      exact ⟨N, h, fun M h => ⟨fun on => (one ⟨M, h, on⟩).elim, fun _ => best M h⟩⟩

/-- Entry i of the image of v is a·v[k] + c·v[0], where (a, k, c) is entry i of the map. -/
abbrev InputMap := List (Int × Nat × Int)

def InputMap.apply (map : InputMap) (v : Vec) : List Int :=
  map.map fun (a, k, c) => a * v k + c * v 0

/-- The map takes v to a positive multiple of w. -/
def InputMap.sends (map : InputMap) (v w : List Int) : Bool :=
  let image := map.apply (vec v)
  let factor : Nat := image.foldr (fun c g => c.natAbs.gcd g) 0
  factor != 0 && nonzero w && image == w.map ((factor : Int) * ·)

inductive Symmetry
  /-- Exchange two hidden units. -/
  | swap (a b : Nat)
  /-- Map the inputs. Row r goes to row `images[r]`. -/
  | inputs (map : InputMap) (images : List Nat)

def exchange (a b j : Nat) : Nat := bif j == a then b else bif j == b then a else j

def Symmetry.isValid (P : Problem) : Symmetry → Bool
  | swap a b => 0 < a && a < b && b ≤ P.width
  | inputs map images => P.rows.length == images.length &&
      (P.rows.zip images).all fun ((x, label), r) =>
        P.rows[r]?.any fun (y, same) => label == same && map.sends x y

/-- The image of a network has at the first cell what the network has at the second. -/
def Symmetry.sends : Symmetry → Cell → Cell → Bool
  | swap a b, (0, v), (k, w) => k == 0 && b < v.length && nonzero w &&
      w == (List.range v.length).map fun j => vec v (exchange a b j)
  | swap a b, (j, v), (k, w) => k == exchange a b j && v == w
  | inputs _ _, (0, v), (k, w) => k == 0 && v == w
  | inputs map _, (j, v), (k, w) => k == j && map.sends v w

variable {P : Problem} {N : Network}

/-- Two hidden units exchange their weights, and the output exchanges its weights on them. -/
theorem swap_units {a b} (valid : (Symmetry.swap a b).isValid P) (oriented : Oriented P N) :
    ∃ M, Oriented P M ∧ ∀ c d, (Symmetry.swap a b).sends c d → (M.bit c ↔ N.bit d) := by
  simp only [Symmetry.isValid, Bool.and_eq_true, decide_eq_true_eq] at valid
  have twice (j) : exchange a b (exchange a b j) = j := by grind only [exchange]
  have zero (j) : exchange a b j = 0 ↔ j = 0 := by grind only [exchange]
  have within (j k) (_ : b ≤ k) : exchange a b j ≤ k ↔ j ≤ k := by grind only [exchange]
  let output := (N 0).after ⟨fun v j => v (exchange a b j), fun _ _ _ => rfl⟩
  refine ⟨fun j => if j = 0 then output else N (exchange a b j), ⟨?_, ?_⟩, ?_⟩
  · intro row mem
    show output.fires _ ↔ _
    refine .trans ((N 0).after_iff _ 0 ?_ fun j => ?_) (oriented.solves row mem)
    · simp [pattern]
    · by_cases h : j = 0 <;> simp [pattern, zero, twice, within _ _ valid.2, h]
  · intro j inside
    obtain ⟨k, image⟩ := Nat.exists_eq_add_one_of_ne_zero (mt (zero (j + 1)).1 (by omega))
    have positive := oriented.positive k (Nat.le_trans (Nat.le_of_eq image.symm)
      ((within _ _ valid.2).2 inside))
    refine .inl ((N 0).congr positive fun i => ite_congr (propext ?_) (fun _ => rfl) fun _ => rfl)
    rw [← image]
    constructor <;> intro h
    · rw [h, twice]
    · rw [← h, twice]
  · rintro ⟨_ | j, v⟩ ⟨k, w⟩ sends <;>
      simp only [Symmetry.sends, Bool.and_eq_true, beq_iff_eq, decide_eq_true_eq] at sends
    · obtain ⟨⟨⟨rfl, long⟩, proper⟩, image⟩ := sends
      obtain ⟨i, entry⟩ := nonzero_iff.1 proper
      show output.fires _ ↔ _
      refine (N 0).after_iff _ i entry fun j => ?_
      have inside := within j (v.length - 1) (by omega)
      by_cases h : j < v.length
      · simp [image, vec, h]
      · simp [image, vec, h, show ¬ exchange a b j < v.length by omega]
    · simp [Network.bit, sends]

/-- Each hidden unit is composed with a map that keeps the labels. The output stays as it is. -/
theorem map_inputs {map images} (valid : (Symmetry.inputs map images).isValid P)
    (oriented : Oriented P N) :
    ∃ M, Oriented P M ∧ ∀ c d, (Symmetry.inputs map images).sends c d → (M.bit c ↔ N.bit d) := by
  let composed (C : Cone) := C.after ⟨fun v => vec (map.apply v), fun u v i => by
    simp only [vec, InputMap.apply, List.getD_eq_getElem?_getD, List.getElem?_map]
    cases map[i]? <;> simp [Int.mul_add]; omega⟩
  have moved (C : Cone) {v w} (sends : map.sends v w) :
      (composed C).fires (vec v) ↔ C.fires (vec w) := by
    simp only [InputMap.sends, Bool.and_eq_true, beq_iff_eq, bne_iff_ne] at sends
    generalize List.foldr _ _ _ = factor at sends
    obtain ⟨⟨pos, proper⟩, image⟩ := sends
    obtain ⟨i, entry⟩ := nonzero_iff.1 proper
    rw [← C.scale_iff entry (k := factor) (by omega)]
    refine C.after_iff _ i (Int.mul_ne_zero (by omega) entry) fun j => ?_
    simp only [image, vec, List.getD_eq_getElem?_getD, List.getElem?_map]
    cases w[j]? <;> simp
  refine ⟨fun j => if j = 0 then N 0 else composed (N j),
    ⟨fun row mem => ?_, oriented.positive⟩, ?_⟩
  · simp only [Symmetry.isValid, Bool.and_eq_true, beq_iff_eq, List.all_eq_true] at valid
    rw [← List.map_fst_zip (Nat.le_of_eq valid.1), List.mem_map] at mem
    obtain ⟨⟨row, r⟩, mem, rfl⟩ := mem
    obtain ⟨image, found, sends⟩ := (Option.any_eq_true _ _).1 (valid.2 _ mem)
    rw [Bool.and_eq_true, beq_iff_eq] at sends
    rw [sends.1, ← oriented.solves image (List.mem_of_getElem? found), pattern_congr]
    · rfl
    · exact fun j _ => moved _ sends.2
  · rintro ⟨_ | j, v⟩ ⟨k, w⟩ sends <;>
      simp only [Symmetry.sends, Bool.and_eq_true, beq_iff_eq] at sends
    · simp [Network.bit, sends]
    · cases sends.1
      exact moved _ sends.2

/-- A symmetry, with the first few cells of the string that it compares with their images. -/
abbrev Comparison := Symmetry × List (Cell × Cell)

/-- The pairs follow the string. A cell may be skipped if it is its own image, or if it has been
compared with its image already, in one of the pairs `seen`. -/
def follows (s : Symmetry) (seen : List (Cell × Cell)) : List Cell → List (Cell × Cell) → Bool
  | _, [] => true
  | [], _ => false
  | c :: string, pair :: pairs =>
    bif c == pair.1 then s.sends c pair.2 && follows s (pair :: seen) string pairs
    else s.sends c ((seen.find? (·.2 == c)).elim c (·.1)) && follows s seen string (pair :: pairs)

/-- The network is at least as great as its image on these pairs. -/
def Network.Leads (N : Network) (pairs : List (Cell × Cell)) : Prop :=
  AtLeast (pairs.map fun (c, d) => (N.bit c, N.bit d))

/-- A skipped cell agrees with its image, so it never decides the comparison. -/
theorem leads_of_follows {s : Symmetry} {M : Network} {seen string pairs}
    (image : ∀ c d, s.sends c d → (M.bit c ↔ N.bit d)) (checked : follows s seen string pairs)
    (agree : ∀ pair ∈ seen, N.bit pair.1 ↔ N.bit pair.2)
    (greatest : AtLeast (string.map fun c => (N.bit c, M.bit c))) : N.Leads pairs := by
  fun_induction follows s seen string pairs with
  | case1 => trivial
  | case2 => contradiction
  | case3 seen c string pair pairs next ih =>
    obtain ⟨sends, checked⟩ := Bool.and_eq_true_iff.1 checked
    rw [List.map_cons, AtLeast, image _ _ sends, eq_of_beq next] at greatest
    exact ⟨greatest.1, fun same =>
      ih checked (List.forall_mem_cons.2 ⟨same, agree⟩) (greatest.2 same)⟩
  | case4 seen c string pair pairs _ ih =>
    obtain ⟨sends, checked⟩ := Bool.and_eq_true_iff.1 checked
    rw [List.map_cons, AtLeast, image _ _ sends] at greatest
    refine ih checked agree (greatest.2 ?_)
    cases found : seen.find? (·.2 == c) with
    | none => rfl
    | some earlier =>
      have same : earlier.2 = c := by simpa using List.find?_some found
      exact same ▸ (agree _ (List.mem_of_find?_eq_some found)).symm

def Comparison.isValid (P : Problem) (string : List Cell) (comparison : Comparison) : Bool :=
  comparison.1.isValid P && follows comparison.1 [] string comparison.2

/-- **Ordering.** Some oriented solution leads in every valid comparison. -/
theorem ordering (string : List Cell) (some : ∃ N, Oriented P N) :
    ∃ N, Oriented P N ∧ ∀ c : Comparison, c.isValid P string → N.Leads c.2 := by
  obtain ⟨N, oriented, greatest⟩ := exists_greatest string _ some
  refine ⟨N, oriented, fun (s, pairs) valid => ?_⟩
  obtain ⟨valid, checked⟩ := Bool.and_eq_true_iff.1 valid
  obtain ⟨M, other, image⟩ : ∃ M, Oriented P M ∧ ∀ c d, s.sends c d → (M.bit c ↔ N.bit d) := by
    cases s
    · exact swap_units valid oriented
    · exact map_inputs valid oriented
  exact leads_of_follows image checked (by simp) (greatest M other)

/-- The first `length` cells agree with their images. -/
def Network.Agrees (N : Network) (pairs : List (Cell × Cell)) (length : Nat) : Prop :=
  ∀ pair ∈ pairs.take length, N.bit pair.1 ↔ N.bit pair.2

/-- The first cell that differs from its image is a 1. -/
theorem Network.Leads.first {pairs k pair} (leads : N.Leads pairs) (agree : N.Agrees pairs k)
    (next : pairs[k]? = some pair) : N.bit pair.2 → N.bit pair.1 := by
  induction pairs generalizing k with
  | nil => contradiction
  | cons first pairs ih => cases k with
    | zero => cases next; exact leads.1
    | succ k =>
      obtain ⟨same, agree⟩ := List.forall_mem_cons.1 agree
      exact ih (leads.2 same) agree next
