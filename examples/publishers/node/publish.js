// Publishes a claim, and prints its outcomes until it is ready.
//   kedge token nats shop >shop.json
//   npm install && node publish.js shop.json shop claim.yaml
const { randomUUID } = require("node:crypto");
const { readFileSync } = require("node:fs");
const { connect } = require("@nats-io/transport-node");

async function publish(contextFile, namespace, manifestFile) {
  const { url, user, password } = JSON.parse(readFileSync(contextFile, "utf8"));
  const claim = {
    specversion: "1.0",
    type: "io.kedge.claim.apply",
    source: "examples/node",
    id: randomUUID(),
    data_base64: readFileSync(manifestFile, "base64"),
  };
  const connection = await connect({ servers: url.split(","), user, pass: password });
  const deadline = setTimeout(() => connection.close(), 30 * 60 * 1000);
  try {
    // Listen first: a team's credential cannot read the outcomes that it missed.
    const outcomes = connection.subscribe(`kedge.events.*.${namespace}.>`);
    const answer = await connection.request(`kedge.claims.${namespace}`, JSON.stringify(claim), { timeout: 10_000 });
    const { error } = answer.json();
    if (error) throw new Error(`the claim was not stored: ${error.description}`);

    for await (const message of outcomes) {
      const outcome = message.json();
      if (outcome.causationid !== claim.id) continue;
      console.log(message.string());
      if (outcome.type === "io.kedge.ready") return;
      if (outcome.type === "io.kedge.rejected" || outcome.data.stalled) throw new Error(outcome.data.message);
    }
    throw new Error("gave up waiting for the claim to be ready");
  } finally {
    clearTimeout(deadline);
    await connection.close();
  }
}

if (process.argv.length !== 5) {
  console.error("usage: node publish.js CONTEXT NAMESPACE MANIFEST");
  process.exit(2);
}
publish(...process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
