// Node loads this before a server. Every client ends in Socket.connect, whatever its agent.
"use strict";
const fs = require("fs");
const net = require("net");

const routes = JSON.parse(process.env.ASSAY_BACKEND || "null");
const connect = net.Socket.prototype.connect;
const local = (name) => (["localhost", "::1"].includes(name) ? "127.0.0.1" : name);

function reroute(...given) {
  // net.connect passes its arguments on as one array.
  const [first, ...rest] = Array.isArray(given[0]) ? given[0] : given;
  const options =
    typeof first === "object" ? first : { port: first, host: rest.find((it) => typeof it === "string") };
  const port = Number(options.port);
  if (options.path || !port) return connect.apply(this, given);

  const host = String(options.host || "localhost").toLowerCase().replace(/^\[|\]$/g, "");
  const callback = rest.filter((it) => typeof it === "function");
  if (routes.hosts.some(([name, at]) => name === host && at === port)) {
    // TLS keeps the caller's own options, and so its server name and its check of the certificate.
    const there = { ...options, host: "127.0.0.1", port: routes.port, family: 4, localAddress: undefined };
    return connect.call(this, there, ...callback);
  }
  if (routes.direct.some(([name, at]) => local(name) === local(host) && (at ?? port) === port)) {
    return connect.apply(this, given);
  }
  fs.appendFileSync(routes.log, `${net.isIPv6(host) ? `[${host}]` : host}:${port}\n`);
  const error = new Error(`Assay: ${host}:${port} is not among the backend's hosts.`);
  const lookup = (_name, _options, done) => process.nextTick(done, Object.assign(error, { code: "EACCES" }));
  return connect.call(this, { host: "refused.localhost", port, lookup }, ...callback);
}

if (routes) {
  net.Socket.prototype.connect = reroute;
  // A client that brings its own authorities would not trust NODE_EXTRA_CA_CERTS.
  const tls = require("tls");
  const create = tls.createSecureContext;
  tls.createSecureContext = (options) =>
    create(options?.ca ? { ...options, ca: [options.ca, fs.readFileSync(routes.bundle)].flat() } : options);
}
