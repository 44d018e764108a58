# The page of departures. A "departure" differs from what the paper says; a "gap" is something it leaves open.
topics:
  Tasks and protocols:
    - kind: departure
      subject: The game
      paper: StarCraft II, through SMAC.
      ours: A simulator with SMAC's interface, unless a study asks for the sc2 backend.
      reason: The game is slow and needs its own install. The fidelity page measures the distance between the two.
    - kind: departure
      subject: The fast protocol
      paper: The learning settings of its Table 3, for 2,000,000 steps.
      ours: >-
        The paper protocol follows Table 3. The fast protocol trains the same algorithms for fewer steps with
        smaller networks, the Muon optimiser, a falling learning rate, TD(λ) and, on battles, a lower discount.
        A dead agent keeps its last value.
      reason: >-
        A study should fit on a laptop. The settings are chosen on QMIX, and EMIX and SMiRL-QMIX keep them. COMA has
        its own, and since version 3 of the protocol so have VDN and IQL.
    - kind: gap
      subject: Predator-prey
      paper: Names predator_prey_easy, with 3 agents and 3 to 20 opponents, and gives no rules.
      ours: A stand-in after ma-gym's PredatorPrey. The stag hunt, after the DCG paper's, is our addition.
      reason: We found no public definition. Our returns cannot be set beside the paper's.
    - kind: gap
      subject: The predator-prey rewards
      paper: Gives no rewards.
      ours: >-
        The built-in studies share a reward of 15 among all prey, where ma-gym pays 5 for each. They charge 0.05 for
        a prey that one predator meets alone, where ma-gym charges 0.5.
      reason: >-
        Chosen on QMIX alone, so that its return is positive with 3 prey and falls steadily up to 20. Runs of
        version predator-prey-1 are paid for each prey, and their returns rise.
    - kind: departure
      subject: Time limits
      paper: Its code builds on PyMARL, which on SMAC treats an episode's time limit as terminal.
      ours: A time limit is bootstrapped, in both protocols, unless a study sets bootstrap_time_limit to false.
      reason: An episode that is cut off has not ended, so the state that it reached still has a value.
    - kind: departure
      subject: Evaluation times
      paper: Its code builds on PyMARL, which evaluates at uneven steps that depend on where episodes end.
      ours: Evaluations stand on one even grid, the same for every seed.
      reason: Seeds and algorithms can be compared at equal steps without interpolation.
    - kind: gap
      subject: Exploration
      paper: Table 3 ends EMIX's ε at 0.01. The authors' release and PyMARL end at 0.05.
      ours: The paper protocol gives every value-based algorithm Table 3's schedule.
      reason: Less exploration alone would raise the training win rate.

  The objective:
    - kind: departure
      subject: The factor ½
      paper: The loss is half the squared error.
      ours: The factor is dropped.
      reason: With β = 0 and one target, EMIX is then QMIX exactly.
    - kind: gap
      subject: The next action
      paper: Writes a plain maximum over the next action.
      ours: The double-Q action, for both the next value and the next surprise.
      reason: QMIX does the same, so the two differ in the surprise term and the targets alone.
    - kind: gap
      subject: An episode's last step
      paper: Does not say whether E counts there.
      ours: E is kept.
      reason: The state after the last step is a real one, with a surprise value.
    - kind: gap
      subject: TD(λ)
      paper: Has one-step targets only.
      ours: >-
        βE joins the reward in the recursion as a constant. Each step's error carries the gradient of its own
        −βΦ alone.
      reason: The fast protocol uses TD(λ). With λ = 0 this is the paper's loss.
    - kind: gap
      subject: Two targets
      paper: Takes the minimum of two target Q-functions, without saying how they differ.
      ours: Target mixers over one target agent network, refreshed in turn at even offsets of the interval.
      reason: Refreshed together they would be identical, as they are in the authors' release.

  The surprise network:
    - kind: gap
      subject: Three readings
      paper: Its appendix and its authors' code of 2020 describe different learners.
      ours: >-
        emix is the appendix with the departures below. emix_as_printed has the appendix's ReLU, two hidden layers
        and the agents' rate. emix_2020 is the authors' code, whose surprise network is never trained.
      reason: The departures keep V alive and bounded, but leave its term tiny. Each result names its reading.
    - kind: departure
      subject: Output
      paper: A ReLU keeps V positive.
      ours: Softplus. ReLU remains as an ablation.
      reason: A ReLU output can die, and V = 0 everywhere removes the surprise term without a sign.
    - kind: gap
      subject: Depth and width
      paper: Appendix D.1 gives the encoders one hidden layer in one place and two in another, and no output size.
      ours: One hidden layer by default, and embeddings of size 4.
      reason: Depth is a setting. The size is that of the authors' release.
    - kind: gap
      subject: The deviation σ
      paper: The standard deviation across an observation's dimensions.
      ours: The population formula, which divides by their number.
      reason: It is defined for any number of dimensions.
    - kind: gap
      subject: Training
      paper: Says that V is learned like a value function, and gives it no loss of its own.
      ours: EMIX's loss trains it, with its own optimiser, learning rate, clipping and random stream.
      reason: Q-learning is untouched at β = 0. The authors' release never trains the network.
    - kind: departure
      subject: Learning rate
      paper: Table 3 gives one rate, 0.0005.
      ours: >-
        The surprise network learns at 0.00002 under the paper protocol, and at 0.0003 under fast. V and E stay
        small at these rates, so verdicts on their size partly reflect this choice.
      reason: >-
        Nothing in the loss fixes the level of V. At Table 3's rate V and |E| keep growing, and a pull towards 0
        that stops them kills the network. The rate was set from the surprise values, not from scores.

  Choosing β:
    - kind: departure
      subject: The grid
      paper: From 0.001 to 1 in steps of 0.01.
      ours: The paper study does the same. Shorter studies try 0.001, 0.01, 0.1 and, on some maps, 1.
      reason: The whole grid costs more than all other experiments together.
    - kind: gap
      subject: Judging a chosen β
      paper: Does not say which seeds chose β.
      ours: Each seed is scored at the β that the other seeds chose.
      reason: The best of many values is partly luck, on the seeds that picked it.
    - kind: gap
      subject: Armijo's search
      paper: Gives the loop, but neither its constants nor when it runs.
      ours: From β = 1, halving, with α = 1e-4, at each target refresh. If no β passes, it ends at 0.001.
      reason: The energy ratio changes as the network learns, so one search would go stale.
    - kind: gap
      subject: Automatic tuning
      paper: Adam on β, with the loss β · ½ · Φ². It gives no start.
      ours: >-
        One Adam step per update on log β, kept within 0.001 and 1, from two starts. Its rate is higher under fast,
        which makes fewer updates.
      reason: The logarithm keeps β positive. That loss can only lower β, so its end depends on its start.

  SMiRL-QMIX:
    - kind: departure
      subject: The reward
      paper: The authors' 2020 manuscript adds β Σ(log σ + z²/2), with statistics over the batch.
      ours: >-
        The reward of Berseth et al. (ICLR 2021), from each episode's own Gaussian over the global state. The
        manuscript's formula is an ablation.
      reason: With the manuscript's sign, the agents are paid for surprise.
    - kind: gap
      subject: The state
      paper: Does not say which entries of the state are modelled.
      ours: All of them, so on SMAC the agents' last actions too. test/surprise leaves those out.
      reason: That is the state as PyMARL passes it on. So part of the bonus is for repeating an action.
    - kind: gap
      subject: Scale of the bonus
      paper: Gives no floor, cap or weight.
      ours: >-
        σ is floored at 0.1, z²/2 is capped at 12.5, and the mean over dimensions is weighted by 0.01. Each is a
        setting.
      reason: A constant dimension would give an infinite bonus, and a sum would grow with the map.

  Scores and tests:
    - kind: gap
      subject: Success rate
      paper: The appendix does not define it. Its figures fit the peak of the seed-mean training win rate.
      ours: Verdicts use the greedy test score of the last 10% of training. The peak stands beside the paper's tables.
      reason: A peak is biased upward, and training episodes include exploration.
    - kind: departure
      subject: U statistics
      paper: Prints U alone, and reads higher as more significant.
      ours: U with its exact two-sided p, corrected by Holm's method across tasks.
      reason: Five seeds on 12 maps give some large values of U by chance.
    - kind: gap
      subject: What counts as level, or near
      paper: Calls results comparable, robust or close, without margins.
      ours: Within 5 points of win rate; for β, within half a decade; for E, within 0.05 of zero.
      reason: Without a margin, such a claim can be neither supported nor contradicted.
