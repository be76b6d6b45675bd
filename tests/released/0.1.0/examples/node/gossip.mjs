// examples/gossip.py in JavaScript, following docs/protocol.md.
//
//   hubbub run chatter robot=examples/gossip.py --listen 127.0.0.1 --remote 3
//   npm install --no-package-lock --prefix examples/node
//   node examples/node/gossip.mjs hubbub-keys.json 3

import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { decode, encode } from "@msgpack/msgpack";
import { Subscriber, XPublisher } from "zeromq";

const VERSION = 1;
const PATIENCE_MS = 10_000;

class Gossip {
  constructor(id) {
    this.highest = id;
  }

  turn(timeS, senses, heard, reward) {
    const ids = heard.map(([sender, body]) => body).filter(Number.isSafeInteger);
    this.highest = Math.max(this.highest, ...ids);
    return [null, [this.highest], []]; // do, say, tell
  }
}

function quit(reason) {
  if (reason) console.error(`gossip.mjs: ${reason}`);
  process.exit(reason ? 1 : 0);
}

const [keyFile, idText] = process.argv.slice(2);
if (!idText) quit("usage: node gossip.mjs KEYFILE ID");
const keys = JSON.parse(readFileSync(keyFile, "utf8"));
const id = Number(idText);
if (keys.version !== VERSION) quit(`the broker speaks version ${keys.version}, not ${VERSION}`);
if (!keys.robots.includes(id)) quit(`the broker waits for ${keys.robots}, not for ${idText}`);

const token = randomBytes(8).toString("hex");
const topic = `r/${id}/${token}/`;
const options = {
  curveServerKey: keys.broker_key,
  curvePublicKey: keys.public_key,
  curveSecretKey: keys.secret_key,
  tcpKeepalive: 1,
  tcpKeepaliveIdle: 2,
  tcpKeepaliveInterval: 2,
  tcpKeepaliveCount: 3,
};

const answers = new XPublisher(options);
let patience = null;
const missBroker = () => (patience ??= setTimeout(quit, PATIENCE_MS, "there is no link to the broker"));
answers.events.on("disconnect", missBroker);
answers.events.on("handshake", () => {
  clearTimeout(patience);
  patience = null;
});
missBroker();
answers.connect(keys.answers);
await answers.receive();

const jobs = new Subscriber(options);
jobs.subscribe(topic);
jobs.connect(keys.jobs);

let robot;

function work(kind, ...fields) {
  switch (kind) {
    case "start":
      if (fields[0] !== VERSION) throw new Error(`I speak version ${VERSION}, not ${fields[0]}`);
      robot = new Gossip(id);
      return VERSION;
    case "turn":
      return robot.turn(...fields);
    case "ask":
      return null;
    case "stop":
    case "refuse":
      setTimeout(quit, 200, fields[0]);
      return null;
    default:
      throw new Error(`there is no job ${kind}`);
  }
}

let lastNumber = -1;
let lastAnswer;
for await (const [frame] of jobs) {
  try {
    // A JavaScript object's keys are text, whatever they were on the wire.
    const [number, ...job] = decode(frame.subarray(topic.length), { mapKeyConverter: String });
    if (!Number.isInteger(number) || number < 0) throw new Error("the job has no number");
    if (number > lastNumber) {
      lastAnswer = encode([id, number, true, work(...job)]);
      lastNumber = number;
    }
  } catch (error) {
    lastAnswer = encode([id, token, false, [`raised ${error.name}`, error.stack]]);
  }
  await answers.send(lastAnswer);
}
