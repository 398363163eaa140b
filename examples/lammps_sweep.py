"""Melts a Lennard-Jones crystal with LAMMPS, for each temperature and seed, and prints the energies.

    python examples/lammps_sweep.py [HOSTS]

Each case is a job of two ranks, in a folder of its own under ./melt. A second run does only what the first has left.
"""

import itertools
import sys
from pathlib import Path

import convene

INPUT = b"""
units lj
lattice fcc 0.8442
region box block 0 6 0 6 0 6
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create ${T} ${seed} loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
fix 1 all nvt temp ${T} ${T} 0.1
run 250
print "$(pe)" file energy
"""

cases = {(t, seed): Path(f"melt/T{t}-s{seed}") for t, seed in itertools.product([1.0, 2.0, 3.0], [1, 2])}

with convene.Executor(ranks=2, timeout=600, hosts=sys.argv[1] if sys.argv[1:] else None) as executor:
    futures = []
    for (temperature, seed), folder in cases.items():
        energy = folder / "energy"
        if not energy.exists() or not energy.read_text().endswith("\n"):
            folder.mkdir(parents=True, exist_ok=True)
            command = ["lmp", "-screen", "none", "-var", "T", str(temperature), "-var", "seed", str(seed)]
            futures.append(executor.with_options(cwd=folder).run(command, input=INPUT))
    for future in futures:
        future.result()

for (temperature, seed), folder in cases.items():
    print(f"T={temperature} seed={seed}: potential energy {float((folder / 'energy').read_text()):.5f}")
