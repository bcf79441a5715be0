version: 1
name: faults
about: Each kind of fault in turn, with no breaker in the way, so that the caller sees it plainly.
duration: 14s

stack:
  inventory: {latency: 10ms}
  price: {latency: 10ms}
  recommend: {latency: 10ms}

rules:
  product:
    inventory: {timeout: 600ms, breaker: off}

load:
  - {rate: 50/s, arrivals: even}

timeline:
  - {at: 0s, for: 2s, link: product->inventory, toxic: latency, latency: 300ms}
  - {at: 2s, for: 2s, link: product->inventory, toxic: latency, latency: 300ms, jitter: 150ms}
  - {at: 4s, for: 2s, link: product->inventory, toxic: latency, latency: 300ms, stream: upstream}
  - {at: 6s, for: 2s, link: product->inventory, toxic: bandwidth, rate: 1}
  - {at: 8s, for: 2s, link: product->inventory, toxic: slicer, average_size: 10, delay: 15ms}
  - {at: 10s, for: 2s, link: product->inventory, toxic: slow_close, delay: 500ms}

variants:
  breaks:
    timeline:
      - {at: 0s, for: 2s, link: product->inventory, toxic: timeout}
      - {at: 2s, for: 2s, link: product->inventory, toxic: timeout, timeout: 200ms}
      - {at: 4s, for: 2s, link: product->inventory, toxic: reset_peer}
      - {at: 6s, for: 2s, link: product->inventory, toxic: limit_data, bytes: 40}
      - {at: 8s, for: 2s, link: product->inventory, toxic: down}
      - {at: 10s, for: 2s, link: product->inventory, toxic: reset_peer, stream: upstream}

  inside:
    stack: {price: {workers: 4, latency: 20ms}}
    rules:
      nginx: {retry: {attempts: 2}} # so that it asks the gateway to close each connection
      product: {price: {timeout: 600ms, breaker: off}}
    timeline:
      - {at: 0s, for: 2s, service: inventory, errors: 50%}
      - {at: 2s, for: 2s, service: inventory, slow: 25%, latency: 300ms}
      - {at: 4s, for: 2s, service: price, capacity_cut: 100%}
      - {at: 6300ms, for: 1700ms, link: nginx->gateway, toxic: timeout}
      - {at: 8s, for: 2s, link: gateway->product, toxic: down}
      - {at: 10s, for: 2s, link: nginx->gateway, toxic: latency, latency: 300ms}

  instances:
    duration: 18s
    timeline:
      - {at: 0s, for: 2s, pause: inventory}
      - {at: 3s, kill: inventory}
      - {at: 6s, restart: inventory}
      - {at: 9s, add: inventory}
      - {at: 14s, stop: inventory-1}
