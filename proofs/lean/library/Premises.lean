import Ordering
/-! ## Premises

A refutation supposes an oriented and ordered solution, and reasons about facts that hold of it or
not. A premise says that some such facts cannot have certain values all at once. -/

inductive Fact
  /-- The unit fires on the vector. -/
  | side (unit : Nat) (v : List Int)
  /-- The unit fires on the first vector, and not on the second. -/
  | falls (unit : Nat) (v w : List Int)
  /-- The unit has different values on the two vectors. -/
  | differs (unit : Nat) (v w : List Int)
  /-- The first `length` cells of the comparison with this number agree with their images. -/
  | agree (comparison length : Nat)
  deriving BEq, ReflBEq, LawfulBEq

/-- Why a premise holds. Each reason has its lemma below. -/
inductive Rule
  | link (row : Nat) (bits : List Bool)
  | threshold (unit : Nat) (multipliers : List Nat)
  | orient (unit : Nat)
  | fall (unit : Nat) (v w : List Int)
  | slope (high low : Nat)
  | differ (unit : Nat) (v w : List Int)
  | cut (first second : Nat)
  | order (comparison position : Nat)

/-- A problem, with the comparisons that break its symmetries. -/
structure Setting extends Problem where
  string : List Cell
  comparisons : List Comparison

def Setting.isValid (S : Setting) : Bool := S.comparisons.all (·.isValid S.toProblem S.string)

def Setting.pairs (S : Setting) (number : Nat) : List (Cell × Cell) :=
  S.comparisons[number]?.elim [] (·.2)

/-- The network that a refutation supposes. -/
structure Leader (S : Setting) (N : Network) : Prop extends Oriented S.toProblem N where
  leads : ∀ number, N.Leads (S.pairs number)

theorem exists_leader {S : Setting} (valid : S.isValid) (some : ∃ N, Oriented S.toProblem N) :
    ∃ N, Leader S N := by
  obtain ⟨N, oriented, leads⟩ := ordering S.string some
  refine ⟨N, oriented, fun number => ?_⟩
  cases found : S.comparisons[number]? <;> rw [Setting.pairs, found]
  · trivial
  · exact leads _ (List.all_eq_true.1 valid _ (List.mem_of_getElem? found))

def Fact.Holds (S : Setting) (N : Network) : Fact → Prop
  | side j v => (N j).fires (vec v)
  | falls j v w => (N j).fires (vec v) ∧ ¬ (N j).fires (vec w)
  | differs j v w => ¬ ((N j).fires (vec v) ↔ (N j).fires (vec w))
  | agree number length => N.Agrees (S.pairs number) length

/-- Facts, with the values that would make a premise false. -/
abbrev Supposed := List (Fact × Bool)

def Supposed.has (supposed : Supposed) (fact : Fact) (value : Bool) : Bool :=
  supposed.contains (fact, value)

def Supposed.TrueOf (supposed : Supposed) (S : Setting) (N : Network) : Prop :=
  ∀ fact value, supposed.has fact value → (fact.Holds S N ↔ value)

variable (S : Setting) (supposed : Supposed)

/-- The output is on the wrong side of the pattern that a row shows it. A hidden unit may be left
out if the pattern gives it the row's label, since its weight is positive. -/
def link (row : Nat) (bits : List Bool) : Bool :=
  S.rows[row]?.any fun (x, label) =>
    bits.length == S.width && supposed.has (.side 0 (ofBits bits)) (!label) &&
      (List.range S.width).all fun j =>
        bits.getD j false == label || supposed.has (.side (j + 1) x) (!label)

/-- The sides of one unit are a Farkas witness. -/
def threshold (unit : Nat) (multipliers : List Nat) : Bool :=
  isWitness <| (supposed.zip multipliers).filterMap fun
    | ((.side j v, value), k) => bif j == unit then some ((v, value), k) else none
    | _ => none

/-- The output has a negative weight on a hidden unit. -/
def orient (unit : Nat) : Bool :=
  let v := (List.range (S.width + 1)).map (axis unit)
  0 < unit && unit ≤ S.width && supposed.has (.side 0 v) false

/-- The values break the definition of `falls`. -/
def fall (unit : Nat) (v w : List Int) : Bool :=
  let has := supposed.has
  has (.falls unit v w) true && (has (.side unit v) false || has (.side unit w) true) ||
    has (.falls unit v w) false && has (.side unit v) true && has (.side unit w) false

/-- The label falls from one row to another, and no hidden unit does. -/
def slope (high low : Nat) : Bool :=
  S.rows[high]?.any fun (v, one) => S.rows[low]?.any fun (w, zero) =>
    one && !zero && (List.range S.width).all fun j => supposed.has (.falls (j + 1) v w) false

/-- The values break the definition of `differs`. -/
def differ (unit : Nat) (v w : List Int) : Bool :=
  supposed.has (.differs unit v w) true &&
    [false, true].any fun b => supposed.has (.side unit v) b && supposed.has (.side unit w) b

/-- The labels of two rows differ, and no hidden unit does. -/
def cut (first second : Nat) : Bool :=
  S.rows[first]?.any fun (v, a) => S.rows[second]?.any fun (w, b) =>
    a != b && (List.range S.width).all fun j => supposed.has (.differs (j + 1) v w) false

/-- A comparison agrees up to some cell. If it differs there, the cell is 1 and its image 0; but
two of those three statements are denied. -/
def order (number position : Nat) : Bool :=
  (S.pairs number)[position]?.any fun (cell, image) =>
    let isZero := supposed.has (.side cell.1 cell.2) false
    let imageIsOne := supposed.has (.side image.1 image.2) true
    (position == 0 || supposed.has (.agree number position) true) &&
      (isZero && imageIsOne ||
        supposed.has (.agree number (position + 1)) false && (isZero || imageIsOne))

def forbids : Rule → Bool
  | .link row bits => link S supposed row bits
  | .threshold unit multipliers => threshold supposed unit multipliers
  | .orient unit => orient S supposed unit
  | .fall unit v w => fall supposed unit v w
  | .slope high low => slope S supposed high low
  | .differ unit v w => differ supposed unit v w
  | .cut first second => cut S supposed first second
  | .order number position => order S supposed number position

variable {S supposed} {N : Network} (leader : Leader S N) (truth : supposed.TrueOf S N)
attribute [local simp] Fact.Holds Option.any_eq_true
include truth

theorem threshold_sound {unit multipliers} : ¬ threshold supposed unit multipliers := by
  refine fun witness => (N unit).no_witness witness fun term mem => ?_
  obtain ⟨⟨⟨fact, value⟩, k⟩, mem, found⟩ := List.mem_filterMap.1 mem
  have holds := truth fact value (List.contains_iff_mem.2 (List.of_mem_zip mem).1)
  cases fact <;> simp [Bool.cond_eq_ite] at found
  obtain ⟨rfl, rfl⟩ := found
  exact holds

theorem fall_sound {unit v w} : ¬ fall supposed unit v w := by
  have falls := truth (.falls unit v w)
  have first := truth (.side unit v)
  have second := truth (.side unit w)
  simp only [Fact.Holds, Bool.forall_bool, fall] at *
  grind only

theorem differ_sound {unit v w} : ¬ differ supposed unit v w := by
  simp only [differ, Bool.and_eq_true, List.any_eq_true]
  rintro ⟨differs, value, -, first, second⟩
  exact (truth _ _ differs).2 rfl ((truth _ _ first).trans (truth _ _ second).symm)

include leader

theorem link_sound {row bits} : ¬ link S supposed row bits := by
  simp only [link, Option.any_eq_true, Bool.and_eq_true, List.all_eq_true, List.mem_range,
    Bool.or_eq_true, beq_iff_eq]
  rintro ⟨⟨x, label⟩, found, ⟨length, side⟩, sources⟩
  have solves := leader.solves _ (List.mem_of_getElem? found)
  have side := truth _ _ side
  have sources (j inside) := (sources j inside).imp_right (truth _ _)
  simp only [Fact.Holds, vec_ofBits, length] at side sources
  cases label
  · refine absurd (solves.1 (leader.monotone (fun j inside on => ?_) (side.2 rfl))) (by simp)
    exact ((sources j inside).resolve_left (by simpa using on)).2 rfl
  · refine absurd (side.1 (leader.monotone (fun j inside on => ?_) (solves.2 rfl))) (by simp)
    exact (sources j inside).resolve_right (by simpa using on)

theorem orient_sound {unit} : ¬ orient S supposed unit := by
  simp only [orient, Bool.and_eq_true, decide_eq_true_eq]
  rintro ⟨⟨hidden, inside⟩, negative⟩
  obtain ⟨j, rfl⟩ := Nat.exists_eq_add_one.2 hidden
  refine Bool.false_ne_true ((truth _ _ negative).1 ?_)
  refine (N 0).congr (leader.positive j inside) fun i => ?_
  by_cases h : i < S.width + 1 <;> simp [vec, axis, h]
  omega

theorem slope_sound {high low} : ¬ slope S supposed high low := by
  simp only [slope, Option.any_eq_true, Bool.and_eq_true, List.all_eq_true, List.mem_range]
  rintro ⟨v, high, w, low, ⟨one, zero⟩, sources⟩
  have fires := (leader.solves w (List.mem_of_getElem? low)).1 <| leader.monotone
    (fun j inside => by simpa using truth _ _ (sources j inside))
    ((leader.solves v (List.mem_of_getElem? high)).2 one)
  simp [fires] at zero

theorem cut_sound {first second} : ¬ cut S supposed first second := by
  simp only [cut, Option.any_eq_true, Bool.and_eq_true, List.all_eq_true, List.mem_range]
  rintro ⟨v, first, w, second, unequal, sources⟩
  have first := leader.solves v (List.mem_of_getElem? first)
  rw [pattern_congr (b := fun j => (N j).fires (vec w.1)),
    leader.solves w (List.mem_of_getElem? second)] at first
  · simp [Bool.eq_iff_iff.2 first] at unequal
  · exact fun j inside => by simpa using truth _ _ (sources j inside)

theorem order_sound {number position} : ¬ order S supposed number position := by
  simp only [order, Option.any_eq_true, Bool.and_eq_true, Bool.or_eq_true, beq_iff_eq]
  rintro ⟨⟨cell, image⟩, found, before, denied⟩
  have agree : N.Agrees (S.pairs number) position :=
    before.elim (by simp +contextual [Network.Agrees]) fun h => (truth _ _ h).2 rfl
  have first := (leader.leads number).first agree found
  have next (same : N.bit cell ↔ N.bit image) : N.Agrees (S.pairs number) (position + 1) := by
    rw [Network.Agrees, List.take_add_one, found]
    exact List.forall_mem_append.2 ⟨agree, List.forall_mem_singleton.2 same⟩
  have differs := truth (.agree number (position + 1)) false
  have isZero := truth (.side cell.1 cell.2) false
  have imageIsOne := truth (.side image.1 image.2) true
  simp only [Fact.Holds, Network.bit] at *
  clear before agree found
  grind only

/-- What a rule forbids is not true of the supposed network. -/
theorem Rule.sound : ∀ rule : Rule, ¬ forbids S supposed rule
  | .link .. => link_sound leader truth
  | .threshold .. => threshold_sound truth
  | .orient .. => orient_sound leader truth
  | .fall .. => fall_sound truth
  | .slope .. => slope_sound leader truth
  | .differ .. => differ_sound truth
  | .cut .. => cut_sound leader truth
  | .order .. => order_sound leader truth
