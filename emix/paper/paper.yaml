# The paper's claims, each with the range in which it is true. No range depends on any result.
title: EMIX paper
citation: >-
  Suri, Shi, Plataniotis and Lawryshyn, Surprise Minimizing Multi-Agent Learning with Energy-based Models
  (NeurIPS 2022), as its appendix states them
subject: emix
readings:
  emix: our stabilised reading, whose surprise term is nearly switched off
  emix_as_printed: the appendix to the letter
  emix_2020: the authors' own code from the time of their tables
tasks: [2s_vs_1sc, 2s3z, 3m, 3s_vs_3z, 3s_vs_4z, 3s_vs_5z, 3s5z, 8m, 8m_vs_9m, 10m_vs_11m, so_many_baneling, 5m_vs_6m]
page_of_variant: variants:page_of
lead_in_paper: published:gain
checks: theory.checks:all_checks
u_tables: pages.table_4:beside_ours
cautions: pages.surprise:warnings
notes:
  - >-
    The paper's figures come from StarCraft II and seem to be peak training win rates; ours are final test scores.
  - >-
    By default our surprise network learns more slowly than the paper's, to keep it from drifting, so the verdicts on the
    size and spread of surprise values partly reflect that choice. The page Departures lists every such difference.
  - >-
    Some things bar support, wherever the interval lies, and the row then names them: for a claim about surprise, a failed
    run or a dead or runaway network; for its staying finite, a drifting one too; for the best β, too few runs on one
    side of 0.01; for less harm from prey, no clear harm to QMIX.

pages:
  robustness: Robustness
  beta: β
  stress: Stress tests
  ablations: Ablations
  surprise: Surprise
  theory: Theory
  agreement: Beside the paper
  departures: Departures

# Two methods count as level within 5 points of win rate.
claims:
  Against QMIX:
    - &lead
      statement: EMIX wins more often than QMIX
      source: >-
        Table 5; for the six maps that it lacks, the authors' manuscript of 2020. Its caption says only
        “comparable to or improves over”
      in_paper: +2.3 points over 12 maps
      quantity: EMIX's lead in final win rate, in points, averaged over maps
      needs: EMIX and QMIX on one of the paper's maps
      readings: &every [emix, emix_as_printed, emix_2020]
      against: [qmix]
      above: 0
    - <<: *lead
      statement: EMIX leads QMIX by the paper's 2.3 points
      needs: EMIX and QMIX on all of the paper's maps
      needs_every_task: true
      above: 2.3
    - <<: *lead
      statement: EMIX is at least level with QMIX
      source: &tables Table 5; for the six maps that it lacks, the authors' manuscript of 2020
      above: -5
    - statement: EMIX's U against QMIX is high
      source: Appendix E.1, Table 4
      in_paper: U from 5 to 24 of 25
      quantity: U/nm, averaged over maps
      needs: EMIX and QMIX on one of the paper's maps
      page: significance
      readings: *every
      evidence: evidence:u_against_qmix
      above: 0.5
      digits: 2

  Against the other rivals:
    - <<: *lead
      statement: EMIX beats SMiRL-QMIX
      source: *tables
      in_paper: +13.7 points over 12 maps
      needs: EMIX and SMiRL-QMIX on one of the paper's maps
      against: [smirl_qmix]
    - <<: *lead
      statement: EMIX beats VDN, COMA and IQL
      source: *tables
      in_paper: +3.5, +47.8, +28.8 points over 12 maps
      needs: EMIX, VDN, COMA and IQL on one of the paper's maps
      against: [vdn, coma, iql]
      min_quantities: 3

  # Each kind of condition is judged apart, since robustness to one does not carry over to another. Its strength is
  # the one, of a fixed ladder, at which QMIX comes nearest to losing a third of its wins. No other algorithm was
  # played to choose it, and no run of the survey. `python -m benchmarks.conditions strengths` played the policies of
  # QMIX that commit 815c001 ships, for 128 episodes on each of the paper's 12 maps. In the simulator (battle-4) they
  # win 80% undisturbed, and lose the share of those wins that stands beside each strength.
  Robustness:
    - &robust
      statement: EMIX's agents are more robust to random actions than QMIX's and SMiRL-QMIX's
      source: the paper's thesis; the conditions are ours, and no learner trains under them
      in_paper: no figure in the appendix
      quantity: EMIX's lead in win rate under the condition, in points, averaged over maps
      needs: EMIX, QMIX and SMiRL-QMIX on one of the paper's maps
      page: robustness
      readings: *every
      against: [qmix, smirl_qmix]
      condition: random_actions=0.1  # 27%
      above: 0
      min_quantities: 2
    - <<: *robust
      statement: EMIX's agents are more robust to noisy observations than QMIX's and SMiRL-QMIX's
      condition: noisy_observations=0.15  # 34%
    - <<: *robust
      statement: EMIX's agents are more robust to MessySMAC's faults than QMIX's and SMiRL-QMIX's
      condition: messy=0.06  # 37%
    - <<: *robust
      statement: EMIX's agents are more robust to a frozen ally than QMIX's and SMiRL-QMIX's
      condition: frozen_ally=0.075  # 35%
    - <<: *robust
      statement: EMIX's agents are more robust to other enemy scripts than QMIX's and SMiRL-QMIX's
      condition: other_enemies=0.5  # 29%

  Choosing β:
    - statement: β = 0.01 is the best of the grid
      source: Appendix D.3
      in_paper: best between 0.001 and 1
      quantity: lead of β = 0.01 over each other β or decade of β, in points, averaged over maps
      needs: EMIX at β = 0.01 and at other values, on one of the paper's maps
      page: beta
      evidence: evidence:lead_of_paper_beta
      above: 0
    - &tuned
      statement: Armijo's search is as good as β = 0.01
      source: Appendix D.3
      in_paper: called helpful; no figure
      quantity: lead over β = 0.01 in final win rate, in points, averaged over maps
      needs: EMIX with and without beta_tuning=armijo, on one of the paper's maps
      page: beta
      evidence: evidence:lead_of_tuning
      options: {method: armijo}
      baseline_evidence: evidence:lead_of_qmix
      above: -5
    - <<: *tuned
      statement: Automatic tuning is as good as β = 0.01
      in_paper: said to work well; no figure
      needs: EMIX with and without beta_tuning=auto, on one of the paper's maps
      options: {method: auto}
    - statement: Automatic tuning ends near 0.01
      source: Appendix D.3
      in_paper: near 0.01, so log10 β near −2
      quantity: log10 of the last β, from each start
      needs: EMIX with beta_tuning=auto from two starts
      page: beta
      evidence: evidence:automatic_end
      above: -2.5
      below: -1.5
      min_quantities: 2
      digits: 2

  Predator-prey:
    - statement: More prey hurt EMIX less than QMIX
      source: Appendix E.3
      in_paper: falls less than QMIX
      quantity: EMIX's change of return per prey, less QMIX's
      needs: EMIX and QMIX on predator-prey with two or more numbers of prey
      page: stress
      stand_in: &ours our stand-in for the paper's predator-prey
      evidence: evidence:lesser_harm_of_prey
      above: 0
      digits: 2
    - statement: EMIX's return is positive at 20 prey
      source: Appendix E.3
      in_paper: positive
      quantity: EMIX's final return
      needs: EMIX on predator_prey_20
      page: stress
      readings: [emix]
      stand_in: *ours
      evidence: evidence:return_at_20_prey
      above: 0

  The parts of EMIX:
    - statement: The surprise term itself brings a gain
      source: the method's premise
      in_paper: no figure in the appendix
      quantity: EMIX's lead over its own β = 0, in points, averaged over maps
      needs: EMIX with and without beta=0, on one of the paper's maps
      page: ablations
      evidence: evidence:lead_over_twin
      above: 0
    - statement: More than two targets change little
      source: Appendix D.2
      in_paper: no figure
      quantity: lead over two targets, in points, averaged over maps
      needs: EMIX with two and with more target_mixers, on one of the paper's maps
      page: ablations
      evidence: evidence:lead_of_more_targets
      baseline_evidence: evidence:lead_of_qmix
      above: -5
      below: 5

  Surprise:
    - statement: EMIX's agents meet less surprise than QMIX's and SMiRL-QMIX's
      source: the paper's central claim; the measure is ours, and no learner trains on it
      in_paper: no figure in the appendix
      quantity: how much lower its final test/surprise is, in % (100 × log ratio), averaged over maps
      needs: EMIX, QMIX and SMiRL-QMIX with test/surprise, on one of the paper's maps
      page: surprise
      readings: *every
      evidence: evidence:less_surprise
      above: 0
      min_quantities: 2
    - statement: The energy ratio settles near 0
      source: Theorems 2 and 3
      in_paper: E = 0 at equilibrium
      quantity: mean E in the last 10% of training, on each map
      needs: &logged EMIX with its surprise/ metrics, on one of the paper's maps
      page: surprise
      readings: &with_values [emix, emix_as_printed]  # the code of 2020 has no surprise value for each agent
      evidence: evidence:final_energy
      above: -0.05
      below: 0.05
      lenient: {above: -1, below: 1}  # more than any step of a won battle pays on average
      digits: 3
    - statement: Surprise stays finite and above 0
      source: Appendix C
      in_paper: small but not zero
      quantity: log10 of mean V in the last 10% of training, on each map
      needs: *logged
      page: surprise
      readings: *with_values
      evidence: evidence:final_surprise
      above: -3  # below it a network counts as dead, and above 2 as runaway
      below: 2
      lenient: {above: -5, below: 6}  # zero counts as −6
      digits: 2
    - statement: Agents end at different surprise values
      source: Appendix C
      in_paper: no figure
      quantity: range of the agents' final V, in % of their mean, averaged over maps
      needs: *logged
      page: surprise
      readings: *with_values
      evidence: evidence:spread_between_agents
      above: 5
      lenient: {above: 0.1}
