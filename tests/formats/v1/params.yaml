format: 1
study: sample
variants:
  qmix_slow: {base: qmix, set: {lr: 1e-4}}
studies:
  sample:
    description: Every key of format 1.
    backend: sim
    protocol: fast
    seeds: [1, 2]
    steps: 1000
    set: {test_episodes: 8}
    per_task:
      2s3z: {steps: 2000}
    fidelity: {maps: [3m], episodes: 16}
    parts:
      maps:
        algorithms: [qmix, qmix_slow]
        tasks: [3m, 2s3z]
      grid:
        backend: sim
        protocol: paper
        seeds: [3]
        steps: 500
        set: {batch_size: 4}
        per_task:
          stag_hunt: {task.predators: 4}
        algorithms: [emix]
        tasks: [stag_hunt]
        sweep: {beta: [0.01, 0.1]}
