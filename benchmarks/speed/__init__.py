"""The speed of emix against its peers: python -m benchmarks.speed --help"""
