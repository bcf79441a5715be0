title: {en: "Conflict 3: retries feed the breaker", zh: 冲突三：重试放大故障，催开熔断}

story:
  en: |
    To be safe, somebody has made the product service try each call to inventory five times.

    At 5s inventory fails for one second. That is a quarter of the breaker's window, so it should stay closed. Instead, inventory is flooded just when it is weakest, the breaker opens, and pages lack their stock long after the blip. From 13s to 21s there is a real outage, in which pages are slow although the breaker is open.
  zh: |
    为了保险，有人让商品服务对库存的每次调用最多尝试五次。

    第 5 秒，库存服务故障了 1 秒钟。这只占熔断统计窗口的四分之一，本不该熔断。结果库存服务在最脆弱的时候被请求淹没，熔断器打开，抖动早已过去，页面却仍然没有库存信息。第 13 秒到第 21 秒是一次真正的故障，熔断器明明开着，页面却还是很慢。
goal:
  en: Add little to the load on a failing service. Stay closed for the blip, open for the outage, and answer quickly while open.
  zh: 尽量不给故障中的服务增加负担。抖动时不熔断，真故障时要熔断，熔断期间页面要快。

scenario:
  duration: 30s
  stack:
    inventory: {latency: 20ms}
  load:
    - {rate: 50/s, arrivals: even}
  timeline:
    - {at: 5s, for: 1s, service: inventory, errors: 100%}
    - {at: 13s, for: 8s, service: inventory, errors: 100%}

checks:
  - expect: {during: 0s..4s, fresh: ">= 99%"}
  - expect: {during: 5s..6s, calls: {inventory: "<= 1.8/page"}}
    wrong:
      en: Retries multiply the calls to a service that is already failing.
      zh: 服务已经在出错，重试又把调用量成倍放大。
  - expect: {during: 7s..12s, fresh: ">= 98%"}
    wrong:
      en: The blip is over, but pages are not whole. A breaker counts every failed attempt, so retries make a blip look like an outage.
      zh: 抖动已经过去，页面却仍不完整。每一次失败的尝试都会被熔断器计数，重试让抖动看起来像一场故障。
  - expect: {during: 17s..21s, calls: {inventory: "< 10/s"}}
    wrong:
      en: This outage is real, and inventory is still being called. The breaker should be open.
      zh: 这次是真正的故障，库存服务却仍在被调用。熔断器应当打开。
  - expect: {during: 17s..21s, p50: "< 100ms"}
    wrong:
      en: Pages wait although no call is made. Asking an open breaker again only gets the same answer later.
      zh: 没有发出任何调用，页面却还在等。对打开的熔断器重试，只会更晚得到同样的拒绝。
  - expect: {served: ">= 99%"}
  - expect: {during: 27s..30s, fresh: ">= 99%"}

start: |
  product:
    inventory:
      #en To remove the retry, replace it and the lines under it with   retry: off
      #zh 要去掉重试，请把 retry 及其下面几行换成   retry: off
      retry:
        #en Attempts include the first. backoff is the wait before the second.
        #zh attempts 包含第一次调用；backoff 是第一次重试前的等待时间。
        attempts: 5
        backoff: 30ms
        exponential: off
        #en Keeps retries to a share of all calls, such as 10%.
        #zh 重试预算：把重试限制在全部调用的一定比例之内，例如 10%。
        budget: off
        #en Also retries a call that the breaker refused.
        #zh 被熔断器拒绝的调用是否也重试。
        rejections: on
      breaker: {error_ratio: 50%, window: 4s, min_calls: 20, open_for: 4s, probes: 5}

hints:
  - en: Fifty pages meet the blip. How many failures does the breaker see?
    zh: 赶上抖动的页面只有 50 个，熔断器却看到了多少次失败？
  - en: Blunting the breaker would hide the flood, not stop it. The cause is in the retry.
    zh: 把熔断器调迟钝只能掩盖请求放大，不能消除它。原因在重试上。
  - en: Switch the retry off, or give it a budget of 10%. If you keep it, do not retry the breaker's rejections.
    zh: 关掉重试，或者给它 10% 的预算。如果保留重试，就不要重试被熔断器拒绝的调用。

answer: |
  product:
    inventory:
      #en Retries for the odd failure, but never many, and never against an open breaker.
      #en retry: off is right too.
      #zh 偶发失败可以重试，但总量有上限，而且绝不重试熔断器的拒绝。
      #zh 写 retry: off 也是对的。
      retry: {attempts: 2, backoff: 100ms, jitter: 50%, budget: 10%, rejections: off}
      breaker: {error_ratio: 50%, window: 4s, min_calls: 20, open_for: 4s, probes: 5}

lesson:
  en: A retry is more load at the worst moment. Begin with none, and add one only with a budget, a backoff and jitter. Limits can also get in each other's way, as the next lab shows.
  zh: 重试是在最糟糕的时刻增加负载。先不要重试；确实需要时，要带上预算、退避和随机抖动。限流规则之间也会互相妨碍，请看下一个实验。
