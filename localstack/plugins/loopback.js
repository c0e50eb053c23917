// Preloaded into kinesis-local, which has no setting for its address and would listen on every interface.
const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (portOrOptions, ...rest) {
  const port = portOrOptions?.port ?? portOrOptions;
  return listen.call(this, { port, host: "127.0.0.1" }, rest.find((arg) => typeof arg === "function"));
};
