"""The other tools. Each takes a built chain, and times only its own work, not the conversion of its input."""

import subprocess
import tempfile
import time

import sympy as sp
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix

from tests.benchmarks.row import Seconds


def clocked(job):
    start = time.perf_counter()
    job()
    return Seconds(time.perf_counter() - start)


def flint_matrix(chain, members=None, shift=0):
    """The matrix on some states, less ``shift`` times the identity."""
    place = {i: k for k, i in enumerate(range(len(chain.states)) if members is None else members)}
    matrix = fmpq_mat(len(place), len(place))
    for i, k in place.items():
        for j in chain.entries[i].keys() & place.keys():
            matrix[k, place[j]] = fmpq(chain.entries[i][j].p, chain.entries[i][j].q)
        matrix[k, k] -= shift
    return matrix


def _generator(chain, members=None):
    return flint_matrix(chain, members, int(not chain.continuous))


def flint_stationary(chain):
    size, system = len(chain.states), _generator(chain).transpose()
    for j in range(size):
        system[0, j] = 1
    return clocked(lambda: system.solve(fmpq_mat(size, 1, [1] + [0] * (size - 1))))


def flint_solve(chain, left_out=1, sides=1):
    """Systems in the generator without its last states, as hitting times and absorption need."""
    size = len(chain.states) - left_out
    system, right = _generator(chain, range(size)), fmpq_mat(size, 1, [1] * size)
    if sides > 1:
        right = fmpq_mat([row[size : size + sides] for row in flint_matrix(chain).tolist()[:size]])
    return clocked(lambda: system.solve(right))


def flint_variance(chain):
    """π and the Poisson equation."""
    return Seconds(flint_stationary(chain) + flint_solve(chain))


def flint_inverse(chain, left_out=1):
    return clocked(_generator(chain, range(len(chain.states) - left_out)).inv)


def flint_power(chain, steps):
    matrix = flint_matrix(chain)
    return clocked(lambda: matrix**steps)


def flint_distribution(chain, steps):
    matrix, size = flint_matrix(chain), len(chain.states)

    def walk():
        row = fmpq_mat(1, size, [1] + [0] * (size - 1))
        for _ in range(steps):
            row *= matrix

    return clocked(walk)


def flint_spectrum(chain, roots=False):
    matrix = flint_matrix(chain)
    return clocked(lambda: matrix.charpoly().complex_roots() if roots else matrix.charpoly().factor())


def pari(chain, job):
    """``job`` is GP code in the matrix P, its size n, and the generator G."""
    cells = ((i + 1, j + 1, x) for i, row in enumerate(chain.entries) for j, x in row.items())
    script = [f"n={len(chain.states)};P=matrix(n,n);", *(f"P[{i},{j}]={x};".replace("**", "^") for i, j, x in cells)]
    script += [f"G=P-{int(not chain.continuous)};", "runs=0;begin=getwalltime();"]
    # GP's clock counts whole milliseconds.
    script += [f"until(getwalltime()-begin>50,{job};runs++);", "print((getwalltime()-begin)/runs/1000.)"]
    done = subprocess.run(["gp", "-q", "-s", "2G"], input="\n".join(script), text=True, capture_output=True, check=True)
    return Seconds(done.stdout.replace(" ", ""))


def pari_stationary(chain):
    return pari(chain, "A=G~;A[1,]=vector(n,i,1);matsolve(A,vectorv(n,i,i==1))")


def pari_solve(chain):
    return pari(chain, "matsolve(G[1..n-1,1..n-1],vectorv(n-1,i,1))")


def pari_inverse(chain, left_out=1):
    return pari(chain, f"G[1..n-{left_out},1..n-{left_out}]^-1")


def sympy_solve(chain):
    size = len(chain.states) - 1
    system = DomainMatrix.from_Matrix((sp.eye(size) - chain.matrix[:size, :size]).row_join(sp.ones(size, 1)))

    def solve():
        numerators, denominator = system[:, :size].solve_den(system[:, size:])
        return (numerators.to_field() / denominator).to_Matrix()

    return clocked(solve)


def sympy_chain(chain, job):
    """``job`` takes a chain of ``sympy.stats``."""
    from sympy.stats import DiscreteMarkovChain

    process = DiscreteMarkovChain("X", trans_probs=chain.matrix)
    return clocked(lambda: job(process))


def sympy_matrix(chain, job):
    matrix = sp.Matrix(chain.matrix)
    return clocked(lambda: job(matrix))


def storm(chain, query, goal, start=0):
    """Storm's exact engine, asked about one start. ``query`` speaks of the states labelled "goal"."""
    import stormpy

    size, goal = len(chain.states), set(goal)
    header = {
        "type:": "CTMC" if chain.continuous else "DTMC",
        "parameters\n": " ".join(map(str, chain.parameters)),
        "reward_models\n": "",
        "nr_states\n": size,
        "nr_choices\n": size,
        "model": "",
    }
    with tempfile.NamedTemporaryFile("w", suffix=".drn") as file:
        for key, value in header.items():
            print(f"@{key}{' ' * key.endswith(':')}{value}", file=file)
        for i, row in enumerate(chain.entries):
            moves = ({j: x for j, x in row.items() if j != i} or {i: 1}) if chain.continuous else row
            rate = f" !{sum(moves.values())}" * chain.continuous
            print(f"state {i}{rate}{' init' * (i == start)}{' goal' * (i in goal)}\n\taction 0", file=file)
            file.writelines(f"\t\t{j} : {str(moves[j]).replace('**', '^')}\n" for j in sorted(moves))
        file.flush()
        kind = stormpy.RationalFunction if chain.parameters else stormpy.Rational
        model = stormpy.build_model_from_drn[kind](file.name)
    formula = stormpy.parse_property(query)
    return clocked(lambda: stormpy.model_checking(model, formula, environment=stormpy.environments.exact()))
