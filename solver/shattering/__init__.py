"""The VC dimension: shattered sets from below, and counting or exhaustion from above."""
