version: 1
name: ties
about: Each call ends at the instant of the next request but one, which so finds no slot.
duration: 4s

system:
  web: {calls: [api]}
  api: {calls: [db]}
  db: {latency: 200ms}

rules: {web: {api: {concurrency: 2}}}

load:
  - {rate: 10/s, arrivals: even}

expect:
  - {failed: 10%..40%}

variants:
  slo:
    about: A fallback after a timeout as long as the SLO is late.
    slo: 100ms
    rules: {web: {api: {concurrency: off, timeout: 100ms, fallback: on}}}
    expect: [{degraded: "== 100%", good: "== 0%"}]
  parallel:
    about: Parallel calls all leave before one is back, even from a service that takes no time.
    system:
      web: {calls: [{call: api, times: 10, at_once: 10}]}
      db: {latency: 0s}
    expect: [{failed: ">= 90%"}]
