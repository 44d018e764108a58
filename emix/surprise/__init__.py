"""EMIX (Suri, Shi, Plataniotis and Lawryshyn, NeurIPS 2022). `learner` holds the whole update."""
