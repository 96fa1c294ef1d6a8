from factbench.client import Answer, run


def check(claim):
    return Answer(int(claim.text.split()[-1]) % 2 == 0, cost=0.5)


run(check)
