"""The ceiling: our sockets, with robots that echo and no simulation. Usage: on_zeromq.py ROBOTS STEPS"""

import multiprocessing
import sys
import tempfile
import time

import zmq
from workload import report

from hubbub.broker.transport.wire import new_socket, sender, topic


def echo(name: bytes, folder: str) -> None:
    context = zmq.Context()
    jobs, answers = new_socket(context, zmq.SUB, subscribe=name), new_socket(context, zmq.XPUB)
    answers.connect(f"ipc://{folder}/answers")
    answers.recv()
    jobs.connect(f"ipc://{folder}/jobs")
    send = sender(answers)
    while True:
        send(jobs.recv())


def main(robots: int, steps: int, folder: str) -> None:
    launched, names = time.monotonic(), [topic(robot, "0") for robot in range(robots)]
    for name in names:
        multiprocessing.get_context("fork").Process(target=echo, args=(name, folder), daemon=True).start()
    context = zmq.Context()
    jobs, answers = new_socket(context, zmq.XPUB), new_socket(context, zmq.SUB, subscribe=b"")
    jobs.bind(f"ipc://{folder}/jobs")
    answers.bind(f"ipc://{folder}/answers")
    for _ in names:
        while not jobs.poll(1):
            answers.poll(0)  # a SUB that has bound sends its subscription only while it is used
        jobs.recv()
    began, send = time.monotonic(), sender(jobs)
    for _ in range(steps):
        for name in names:
            send(name)
        for _ in names:
            answers.recv()
    report("zeromq", robots, steps, 0, began - launched, time.monotonic() - began)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]), int(sys.argv[2]), scratch)
