# This plan runs as it is. Put your own program in its place, then:
#   doe plan plan.yaml        see the runs, and what they can detect
#   doe run plan.yaml         measure, into results.csv
#   doe analyze results.csv   read which factors matter, and why

# {name} stands for a factor's level. Add `shell: true` to use pipes, > or $VARIABLES.
# {python} is doe's own Python. For a program that needs your packages, write python or its path.
command: >-
  {python} -c "import os, zlib; zlib.compress(os.urandom({megabytes} << 19).hex().encode(), {level})"

factors:
  level: [1, 6]
  megabytes: {from: 1, to: 4, times: 2}
  # opt:
  #   levels: {plain: [-O2], native: [-O3, -march=native]}    # label: arguments
  #   group: code                                             # or environment

replicates: 3    # how often the whole design is run, each time in a new order

# build: cc {opt} main.c -o {build_dir}/main     # once for each `opt`; then run {build_dir}/main
# env: {OMP_NUM_THREADS: "{threads}"}
# constraints: [ranks * threads <= 8]
# design: {type: fractional, resolution: 4}      # fewer runs, for many factors of two levels
# counters: [PAPI_TOT_INS, PAPI_TOT_CYC]         # `doe doctor` lists what counts here
# metrics:
#   residual: {pattern: 'residual=(\S+)'}        # a number that the program prints
# response: wall_s
# timeout: 60
