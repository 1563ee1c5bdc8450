open Lean.Grind Std Classical
attribute [local instance] Ring.intCast

/-- A point is the list of its coordinates. -/
abbrev Point := List Rat

/-- Points with their labels. -/
abbrev Examples := List (Point × Bool)

/-- The integers d, d·x₁, ..., d·xₙ, where d > 0 is the least common denominator of x. -/
def homogeneous (x : Point) : List Int :=
  let d : Nat := x.foldr (fun c d => c.den.lcm d) 1
  d :: x.map fun c => c.num * (d / c.den)

/-- Weights and a bias from the ring `K`. A missing weight counts as 0, and a spare one is idle. -/
structure Neuron (K : Type) where
  bias : K
  weights : List K

/-- A neuron fires at x if b + w·x ≥ 0. The sum is multiplied by d, since `K` need not divide. -/
noncomputable def Neuron.fires [CommRing K] [LE K] (u : Neuron K) (x : Point) : Bool :=
  0 ≤ (List.zipWith (fun (c : Int) (w : K) => c * w) (homogeneous x) (u.bias :: u.weights)).sum

def bit (b : Bool) : Rat := if b then 1 else 0

/-- Some neuron gives each point its label. -/
def Separable (K : Type) [CommRing K] [LE K] (examples : Examples) : Prop :=
  ∃ u : Neuron K, ∀ e ∈ examples, u.fires e.1 = e.2

/-- Some network with one hidden layer of `width` neurons gives each point its label. -/
def Realizable (K : Type) [CommRing K] [LE K] (width : Nat) (examples : Examples) : Prop :=
  ∃ (hidden : List (Neuron K)) (output : Neuron K), hidden.length = width ∧
    ∀ e ∈ examples, output.fires (hidden.map fun u => bit (u.fires e.1)) = e.2

/-- The points of {0, 1}ⁿ. Point r holds the binary digits of r, the least significant first. -/
def cube (n : Nat) : List Point :=
  (List.range (2 ^ n)).map fun r => (List.range n).map fun i => bit (r.testBit i)

/-- Character r of the lines is the label of point r of the cube. A `-` leaves the point out. -/
def truthTable (n : Nat) (lines : List String) : Examples :=
  ((cube n).zip (lines.flatMap String.toList)).filterMap fun (x, label) =>
    if label = '-' then none else some (x, label == '1')

/-- The function on the cube that is true where the number of ones is among `counts`. -/
def symmetric (n : Nat) (counts : List Nat) : Examples :=
  (cube n).map fun x => (x, counts.contains (x.count 1))

/-- Point r gets binary digit r of `table` as its label. -/
def labelled (points : List Point) (table : Nat) : Examples :=
  points.mapIdx fun r x => (x, table.testBit r)

/-- How many of the ways to label the points have the property. -/
noncomputable def howMany (points : List Point) (property : Examples → Prop) : Nat :=
  (List.range (2 ^ points.length)).countP fun table => property (labelled points table)
