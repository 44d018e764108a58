# sc2.yaml for runs with device: cuda. pip's torch has CUDA, and installs on a login node that has no GPU.
name: emix-sc2-cuda
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - numba=0.68.0
  - numpy=2.4.6
  - scipy=1.17.1
  - pip:
      - pandas==3.1.2
      - psutil==7.2.2
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - rich==15.0.0
      - safetensors==0.8.0
      - tensorboardX==2.6.5
      - torch==2.13.0
      - typer==0.29.5
      # The smac on PyPI is an unrelated optimiser.
      - git+https://github.com/oxwhirl/smac.git@d6aab33f76abc3849c50463a8592a84f59a5ef84
      - git+https://github.com/oxwhirl/smacv2.git@577ab5a2cff2391f8df582da5731ea9cd6adf3c6
      - protobuf==3.20.3
      - pygame==2.6.1
      - pysc2==4.0.0
      - s2clientprotocol==5.0.17.98310.0
