// One limiter of 100 per 5 s for each header mode of express-rate-limit.
const { rateLimit } = require("express-rate-limit");
const app = require("express")();

for (const mode of ["legacy", "draft-6", "draft-7", "draft-8"]) {
  const headers = { legacyHeaders: mode === "legacy", standardHeaders: mode !== "legacy" && mode };
  app.get(`/${mode}`, rateLimit({ windowMs: 5000, limit: 100, ...headers }), (_, res) => res.send("ok"));
}
app.listen(process.argv[2], "127.0.0.1");
