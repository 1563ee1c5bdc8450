"""Answers as Lean 4 theorems. Nothing here is trusted: Lean checks what it writes."""
