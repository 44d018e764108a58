# Figures from StarCraft II under SMACv2's standard settings. Each real environment scales its rewards by its own first
# enemy team, so returns differ between runs by 6 to 14%. Sources, on GitHub:
#   oxwhirl/smacv2: the paper's curves (arXiv 2212.07489), in smacv2/examples/results, with plain observations.
#   benellis3/pymarl2, commit ccd159f: the logs of its QMIX runs on 5 against 5, on game 4.10.
#   instadeepai/og-marl, commit f4eb8f0: the card of its data set "Random", whose policy we take to be uniform.
#   2955723069/epymarl: a third party's QPLEX and VDN runs, on game 4.6.2.
#
# random: uniform play, from the first batch of training runs and from that data set. Each quantity is [mean, episodes].
# near_random: the next episodes up to step 8,400, as exploration falls from 1 to 0.92.
# early_training: the episodes up to step 20,000, as exploration falls from 1 to 0.62 and the network begins to learn.
# learning: the test win rate of the paper's QMIX, as step: [mean over runs, runs].
protoss_5_vs_5:
  random:
    returns: [4.567, 31]
    lengths: [55.032, 31]
    sources: [2955723069/epymarl, benellis3/pymarl2]
  near_random:
    returns: [5.134, 464]
    lengths: [54.629, 464]
    sources: [benellis3/pymarl2]
  early_training:
    returns: [5.188, 361]
    lengths: [55.501, 361]
    sources: [2955723069/epymarl]
  learning:
    {100000: [0.146, 3], 250000: [0.188, 2], 500000: [0.247, 3],
    1000000: [0.354, 3], 2000000: [0.51, 3], 5000000: [0.652, 3]}
protoss_10_vs_10:
  random:
    returns: [5.753, 2]
    lengths: [55.667, 6]
    sources: [2955723069/epymarl, oxwhirl/smacv2]
  early_training:
    returns: [6.368, 677]
    lengths: [59.168, 677]
    sources: [2955723069/epymarl]
  learning:
    {100000: [0.052, 2], 250000: [0.068, 3], 500000: [0.119, 3],
    1000000: [0.248, 3], 2000000: [0.505, 3], 5000000: [0.649, 3]}
protoss_10_vs_11:
  random:
    returns: [8.04, 1]
    lengths: [38.0, 1]
    sources: [2955723069/epymarl]
  early_training:
    returns: [5.007, 362]
    lengths: [55.318, 362]
    sources: [2955723069/epymarl]
  learning:
    {100000: [0.002, 3], 250000: [0.006, 3], 500000: [0.044, 3],
    1000000: [0.085, 3], 2000000: [0.201, 3], 5000000: [0.335, 3]}
protoss_20_vs_20:
  random:
    lengths: [61.5, 4]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.0, 2], 250000: [0.02, 3], 500000: [0.078, 3],
    1000000: [0.136, 3], 2000000: [0.232, 3], 5000000: [0.621, 3]}
protoss_20_vs_23:
  random:
    lengths: [49.5, 4]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.0, 2], 250000: [0.002, 3], 500000: [0.0, 3],
    1000000: [0.012, 3], 2000000: [0.034, 3], 5000000: [0.133, 3]}
terran_5_vs_5:
  random:
    returns: [2.43, 37886]
    lengths: [39.61, 37886]
    sources: [benellis3/pymarl2, instadeepai/og-marl]
  near_random:
    returns: [2.451, 628]
    lengths: [39.185, 628]
    sources: [benellis3/pymarl2]
  learning:
    {100000: [0.241, 3], 250000: [0.232, 3], 500000: [0.362, 3],
    1000000: [0.553, 3], 2000000: [0.614, 3], 5000000: [0.673, 3]}
terran_10_vs_11:
  random:
    returns: [1.47, 2]
    lengths: [43.074, 14]
    sources: [2955723069/epymarl, oxwhirl/smacv2]
  early_training:
    returns: [3.488, 476]
    lengths: [42.023, 476]
    sources: [2955723069/epymarl]
  learning:
    {100000: [0.017, 2], 250000: [0.037, 3], 500000: [0.071, 3],
    1000000: [0.223, 3], 2000000: [0.321, 3], 5000000: [0.471, 3]}
terran_20_vs_20:
  random:
    lengths: [58.5, 4]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.016, 3], 250000: [0.026, 3], 500000: [0.084, 3],
    1000000: [0.174, 3], 2000000: [0.427, 3], 5000000: [0.598, 3]}
terran_20_vs_23:
  learning:
    {100000: [0.0, 5], 250000: [0.0, 5], 500000: [0.01, 5],
    1000000: [0.031, 5], 2000000: [0.078, 5], 5000000: [0.097, 5]}
zerg_10_vs_10:
  random:
    returns: [2.611, 1]
    lengths: [32.4, 5]
    sources: [2955723069/epymarl, oxwhirl/smacv2]
  early_training:
    returns: [4.606, 605]
    lengths: [33.063, 605]
    sources: [2955723069/epymarl]
  learning:
    {100000: [0.029, 3], 250000: [0.087, 3], 500000: [0.122, 3],
    1000000: [0.308, 3], 2000000: [0.409, 3], 5000000: [0.48, 3]}
zerg_10_vs_11:
  random:
    lengths: [34.0, 4]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.011, 3], 250000: [0.062, 3], 500000: [0.114, 3],
    1000000: [0.182, 3], 2000000: [0.268, 3], 5000000: [0.3, 3]}
zerg_20_vs_20:
  random:
    lengths: [35.94, 16]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.002, 6], 250000: [0.021, 6], 500000: [0.061, 6],
    1000000: [0.217, 6], 2000000: [0.311, 6], 5000000: [0.342, 6]}
zerg_20_vs_23:
  random:
    lengths: [33.25, 4]
    sources: [oxwhirl/smacv2]
  learning:
    {100000: [0.0, 3], 250000: [0.003, 3], 500000: [0.012, 3],
    1000000: [0.064, 3], 2000000: [0.112, 3], 5000000: [0.128, 3]}
