# Figures from StarCraft II at difficulty 7, with SMAC's default settings. Sources that look like owner/name are
# training logs in those GitHub repositories, whose code may differ from stock PyMARL.
#
# random: the first training episode of PyMARL runs, in which every agent picks uniformly among its available
#   actions. Each quantity is [mean, standard error].
# near_random: means over the next episodes up to step 10,000, as exploration falls from 1 to 0.81; on 3s_vs_3z,
#   over an untrained FACMAC policy's first 2,000 steps.
# heuristic: the win rate in the SMAC and QMIX papers (arXiv 1902.04043, JMLR 2020), second-hand from a public
#   benchmark script and not checked against the papers.
# learning: QMIX's test win rate with stock settings, as step: [mean over runs, runs]. Where no other logs exist,
#   the SMAC paper's runs on game 4.6.2, from their copy in mariuslindegaard/6.867_MARL_project.
3m:
  random:
    episodes: 135
    returns: [1.495, 0.051]
    lengths: [27.081, 0.657]
    sources:
      [Envoutante/humarl, James0618/pymarl, JonasWild/epymarl, Kai05012002/testpymarl, TipD4/HYGMA,
      lkm929/pymar, lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 9915
    returns: 1.7369
    lengths: 26.2598
    sources:
      [Envoutante/humarl, James0618/pymarl, JonasWild/epymarl, Kai05012002/testpymarl, lkm929/pymar,
      lovewilling0923/pymarl-rlc]
  learning:
    win_rate:
      50000: [0.734, 2]
      100000: [0.516, 2]
      200000: [0.822, 2]
      500000: [0.994, 1]
      1000000: [0.981, 1]
      2000000: [0.994, 1]
    sources:
      [lkm929/pymar]
2s3z:
  random:
    episodes: 111
    returns: [3.87, 0.082]
    lengths: [52.054, 0.765]
    sources:
      [Envoutante/humarl, Growing1000/COMA_Factorization2, James0618/unmas, Ljiong/I-Go-Explore,
      cyd990726/pymarl_study, heheyas/pymarl, lovewilling0923/pymarl-rlc, qiaodan-cuhk/doe_epymarl,
      rainandwind1/hierarchical_architecture, tlxxx/LINDA]
  near_random:
    episodes: 19389
    returns: 4.2373
    lengths: 52.2443
    sources:
      [Envoutante/humarl, Growing1000/COMA_Factorization2, Ljiong/I-Go-Explore, cyd990726/pymarl_study,
      lovewilling0923/pymarl-rlc, qiaodan-cuhk/doe_epymarl, rainandwind1/hierarchical_architecture,
      tlxxx/LINDA]
  heuristic: 0.9
  learning:
    win_rate:
      50000: [0.527, 15]
      100000: [0.314, 15]
      200000: [0.396, 15]
      500000: [0.897, 14]
      1000000: [0.967, 14]
      2000000: [0.971, 14]
    sources:
      [Ljiong/I-Go-Explore, cyd990726/pymarl_study, lovewilling0923/pymarl-rlc, qiaodan-cuhk/doe_epymarl,
      rainandwind1/hierarchical_architecture, tlxxx/LINDA]
2s_vs_1sc:
  random:
    episodes: 30
    returns: [1.44, 0.203]
    lengths: [116.7, 10.04]
    sources:
      [TanmayAmbadkar/epymarl, lovewilling0923/pymarl-rlc]
  near_random:
    episodes: 3340
    returns: 1.5345
    lengths: 123.9907
    sources:
      [lovewilling0923/pymarl-rlc]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 5]
      100000: [0.000, 5]
      200000: [0.141, 5]
      500000: [0.630, 5]
      1000000: [0.904, 5]
      2000000: [0.995, 5]
    sources:
      [lovewilling0923/pymarl-rlc]
3s_vs_3z:
  near_random:
    episodes: 250
    returns: 5.6027
    lengths: 64.992
    sources:
      [GDgd33333/RACE]
3s_vs_5z:
  random:
    episodes: 5
    returns: [3.173, 0.254]
    lengths: [37.6, 1.913]
    sources:
      [lovewilling0923/pymarl-rlc]
  near_random:
    episodes: 7356
    returns: 3.3384
    lengths: 50.4895
    sources:
      [lovewilling0923/pymarl-rlc]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 5]
      100000: [0.000, 5]
      200000: [0.000, 5]
      500000: [0.000, 5]
      1000000: [0.089, 5]
      2000000: [0.834, 5]
    sources:
      [lovewilling0923/pymarl-rlc]
5m_vs_6m:
  random:
    episodes: 52
    returns: [1.328, 0.054]
    lengths: [28.654, 1.229]
    sources:
      [MTDickens/ZJU2024-MARL-SMAC, TipD4/HYGMA, lovewilling0923/pymarl-rlc, tlxxx/LINDA]
  near_random:
    episodes: 24546
    returns: 1.598
    lengths: 26.1092
    sources:
      [MTDickens/ZJU2024-MARL-SMAC, TipD4/HYGMA, lovewilling0923/pymarl-rlc, tlxxx/LINDA]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 5]
      100000: [0.000, 5]
      200000: [0.019, 5]
      500000: [0.215, 5]
      1000000: [0.434, 5]
      2000000: [0.644, 5]
    sources:
      [lovewilling0923/pymarl-rlc]
10m_vs_11m:
  heuristic: 0.12
  learning:
    win_rate:
      50000: [0.016, 6]
      100000: [0.021, 6]
      200000: [0.059, 5]
      500000: [0.389, 5]
      1000000: [0.866, 5]
      2000000: [0.938, 5]
    sources:
      [mariuslindegaard/6.867_MARL_project]
25m:
  random:
    episodes: 9
    returns: [2.021, 0.116]
    lengths: [36.778, 0.641]
    sources:
      [Envoutante/humarl, hampi-songe/coco]
  near_random:
    episodes: 1848
    returns: 2.2417
    lengths: 37.9318
    sources:
      [Envoutante/humarl, hampi-songe/coco]
27m_vs_30m:
  random:
    episodes: 3
    returns: [1.686, 0.075]
    lengths: [35.333, 0.333]
    sources:
      [rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 794
    returns: 2.1552
    lengths: 37.869
    sources:
      [rainandwind1/hierarchical_architecture]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 8]
      100000: [0.000, 6]
      200000: [0.000, 6]
      500000: [0.026, 5]
      1000000: [0.105, 5]
      2000000: [0.416, 5]
    sources:
      [mariuslindegaard/6.867_MARL_project]
MMM2:
  random:
    episodes: 14
    returns: [1.822, 0.107]
    lengths: [39.286, 1.215]
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 20903
    returns: 1.8938
    lengths: 38.3379
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  learning:
    win_rate:
      50000: [0.000, 10]
      100000: [0.000, 10]
      200000: [0.002, 10]
      500000: [0.001, 10]
      1000000: [0.159, 10]
      2000000: [0.662, 10]
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
3s5z_vs_3s6z:
  random:
    episodes: 11
    returns: [3.551, 0.188]
    lengths: [47.727, 1.888]
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 2281
    returns: 4.0819
    lengths: 48.3336
    sources:
      [rainandwind1/hierarchical_architecture]
  learning:
    win_rate:
      50000: [0.000, 3]
      100000: [0.000, 3]
      200000: [0.000, 3]
      500000: [0.006, 3]
      1000000: [0.027, 3]
      2000000: [0.092, 3]
    sources:
      [rainandwind1/hierarchical_architecture]
1c3s5z:
  random:
    episodes: 9
    returns: [6.467, 0.343]
    lengths: [52.0, 1.708]
    sources:
      [Envoutante/humarl, lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 10377
    returns: 7.1391
    lengths: 54.1056
    dead_enemies: 1.3196
    sources:
      [Envoutante/humarl, lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  learning:
    win_rate:
      50000: [0.308, 8]
      100000: [0.500, 8]
      200000: [0.794, 8]
      500000: [0.929, 8]
      1000000: [0.954, 8]
      2000000: [0.958, 8]
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
corridor:
  random:
    episodes: 9
    returns: [3.694, 0.331]
    lengths: [75.333, 40.587]
    sources:
      [Jugg1er/SRA, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 3397
    returns: 3.2506
    lengths: 35.3842
    dead_enemies: 0.8419
    sources:
      [Jugg1er/SRA, rainandwind1/hierarchical_architecture]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 3]
      100000: [0.000, 3]
      200000: [0.000, 3]
      500000: [0.000, 3]
      1000000: [0.000, 3]
      2000000: [0.000, 3]
    sources:
      [rainandwind1/hierarchical_architecture]
6h_vs_8z:
  random:
    episodes: 14
    returns: [5.101, 0.188]
    lengths: [23.357, 0.357]
    sources:
      [Jugg1er/SRA, lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 5172
    returns: 5.621
    lengths: 23.226
    sources:
      [Jugg1er/SRA, lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  heuristic: 0.0
  learning:
    win_rate:
      50000: [0.000, 1]
      100000: [0.000, 1]
      200000: [0.000, 1]
      500000: [0.000, 1]
      1000000: [0.000, 1]
      2000000: [0.000, 1]
    sources:
      [rainandwind1/hierarchical_architecture]
bane_vs_bane:
  random:
    episodes: 4
    returns: [19.266, 0.759]
    lengths: [23.25, 4.029]
    sources:
      [rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 10489
    returns: 19.2812
    lengths: 24.8453
    dead_enemies: 23.8059
    wins: 0.789
    sources:
      [rainandwind1/hierarchical_architecture]
  learning:
    win_rate:
      50000: [0.266, 4]
      100000: [0.398, 4]
      200000: [0.269, 4]
      500000: [0.142, 4]
      1000000: [0.144, 4]
      2000000: [0.266, 4]
    sources:
      [rainandwind1/hierarchical_architecture]
2c_vs_64zg:
  random:
    episodes: 8
    returns: [9.709, 0.486]
    lengths: [33.5, 1.376]
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  near_random:
    episodes: 12206
    returns: 9.8333
    lengths: 32.8275
    dead_enemies: 19.8554
    sources:
      [lovewilling0923/pymarl-rlc, rainandwind1/hierarchical_architecture]
  learning:
    win_rate:
      50000: [0.000, 3]
      100000: [0.000, 3]
      200000: [0.000, 3]
      500000: [0.188, 3]
      1000000: [0.706, 3]
      2000000: [0.923, 3]
    sources:
      [rainandwind1/hierarchical_architecture]
