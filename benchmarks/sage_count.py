"""Print the threshold functions on a table of points, and the CPU seconds that SageMath took.

Run it with a Python that has passagemath-polyhedra, -flint and -graphs, all at 10.8.13. It sums
the Whitney numbers of the points' matroid.
"""

import csv
import sys
import time

from sage.all__sagemath_polyhedra import QQ, matrix
from sage.matroids.constructor import Matroid

with open(sys.argv[1]) as file:
    rows = [[1, *map(QQ, row)] for row in csv.reader(file) if row]
start = time.process_time()
count = sum(map(abs, Matroid(matrix(QQ, rows).transpose()).whitney_numbers()))
print(count, time.process_time() - start)
