// promptfoo posts one event even with its telemetry off, so its tests refuse every connection that Node makes.
const refuse = () => {
  throw new Error("The network is refused.");
};
require("node:net").Socket.prototype.connect = refuse;
globalThis.fetch = async () => refuse();
