"""`chatter` on HELICS, one process a robot. Usage: on_helics.py ROBOTS STEPS [mesh|hub]

Robots stand still, so HELICS pays nothing for range. With `mesh` each robot subscribes to its
neighbours; with `hub` one more federate hears everyone and publishes each robot's inbox.
"""

import multiprocessing
import random
import sys
import time

import helics
import msgpack
from workload import LOSS, fixed_neighbours, report


def join(name: str):
    info = helics.helicsCreateFederateInfo()
    helics.helicsFederateInfoSetCoreTypeFromString(info, "zmq")
    helics.helicsFederateInfoSetCoreInitString(info, "--federates=1 --timeout=120s")
    helics.helicsFederateInfoSetTimeProperty(info, helics.HELICS_PROPERTY_TIME_PERIOD, 1.0)
    helics.helicsFederateInfoSetFlagOption(info, helics.HELICS_FLAG_UNINTERRUPTIBLE, True)
    return helics.helicsCreateValueFederate(name, info)


def robot(me: int, neighbours: list[int], steps: int, wiring: str, results) -> None:
    federate = join(f"r{me}")
    voice = helics.helicsFederateRegisterGlobalTypePublication(federate, f"say{me}", "int", "")
    topics = [f"say{n}" for n in neighbours] if wiring == "mesh" else [f"inbox{me}"]
    ears = [helics.helicsFederateRegisterSubscription(federate, topic, "") for topic in topics]
    rng, heard = random.Random(me), 0
    helics.helicsFederateEnterExecutingMode(federate)
    began = time.monotonic()
    for step in range(1, steps + 1):
        helics.helicsPublicationPublishInteger(voice, step)
        helics.helicsFederateRequestTime(federate, step)
        if wiring == "mesh":
            heard += sum(helics.helicsInputGetInteger(ear) > 0 for ear in ears if rng.random() >= LOSS)
        elif helics.helicsInputIsUpdated(ears[0]):
            heard += len(msgpack.unpackb(helics.helicsInputGetBytes(ears[0])))
    results.put((began, time.monotonic(), heard))
    helics.helicsFederateDisconnect(federate)


def hub(neighbours: list[list[int]], steps: int) -> None:
    federate, robots, draw = join("hub"), range(len(neighbours)), random.Random(1).random
    ears = [helics.helicsFederateRegisterSubscription(federate, f"say{i}", "") for i in robots]
    inboxes = [
        helics.helicsFederateRegisterGlobalTypePublication(federate, f"inbox{i}", "raw", "") for i in robots
    ]
    helics.helicsFederateEnterExecutingMode(federate)
    for step in range(1, steps + 1):
        helics.helicsFederateRequestTime(federate, step)
        said = [helics.helicsInputGetInteger(ear) for ear in ears]
        for inbox, near in zip(inboxes, neighbours):
            helics.helicsPublicationPublishBytes(
                inbox, msgpack.packb([(n, said[n]) for n in near if draw() >= LOSS])
            )
    helics.helicsFederateDisconnect(federate)


def main(robots: int, steps: int, wiring: str) -> None:
    launched, neighbours = time.monotonic(), fixed_neighbours(robots)
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["helics"])
    results = context.Queue()
    jobs = [(robot, (me, near, steps, wiring, results)) for me, near in enumerate(neighbours)]
    jobs += [(hub, (neighbours, steps))] * (wiring == "hub")
    broker = helics.helicsCreateBroker("zmq", "", f"--federates={len(jobs)} --timeout=120s")
    processes = [context.Process(target=job, args=args, daemon=True) for job, args in jobs]
    for process in processes:
        process.start()
    began, ended, heard = zip(*(results.get(timeout=240) for _ in range(robots)))
    for process in processes:
        process.join(10)
    helics.helicsBrokerDisconnect(broker)
    report(f"helics-{wiring}", robots, steps, sum(heard), min(began) - launched, max(ended) - min(began))


if __name__ == "__main__":
    main(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3] if len(sys.argv) > 3 else "hub")
