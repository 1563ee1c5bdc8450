/-! ## Reading large evidence

For `native_decide`, the evidence is one string of words, which compiles far faster than a term.
No theorem depends on this part: whatever it reads is checked afterwards. -/

abbrev Reader := StateM (List String)

/-- Take the next word. -/
def word : Reader String := modifyGet fun words => (words.headD "", words.tail)

class Readable (α : Type) where
  next : Reader α

open Readable (next)

instance : Readable Nat := ⟨(·.toNat?.getD 0) <$> word⟩
instance : Readable Int := ⟨(·.toInt?.getD 0) <$> word⟩
instance : Readable Bool := ⟨(· == "true") <$> word⟩
instance [Readable α] [Readable β] : Readable (α × β) := ⟨do pure (← next, ← next)⟩

/-- A list is its length and then its items. -/
instance [Readable α] : Readable (List α) where
  next := do
    let mut items := []
    for _ in [0:(← next : Nat)] do items := (← next) :: items
    pure items.reverse

def parse [Readable α] (text : String) : α :=
  (next ((text.splitOn "\n").flatMap (·.splitOn " "))).1
