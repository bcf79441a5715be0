title: {en: "Conflict 2: a breaker with no fallback", zh: 冲突二：有熔断，没降级}

story:
  en: |
    Inventory fails from 4s to 12s. Its team needs it left alone while it restarts, and the breaker does just that.

    For the first second, customers get pages without the stock figure, as planned. Then the breaker opens, and every page is an error. Somebody proposes to remove the breaker. Later, at 20s, price has an outage of its own.
  zh: |
    第 4 秒到第 12 秒，库存服务故障。库存团队希望重启期间别再有请求打过来，熔断器正是这么做的。

    头一秒，顾客拿到的是不带库存数字的页面，符合预期。接着熔断器打开，所有页面都变成了报错。有人提议把熔断器去掉。之后在第 20 秒，价格服务也出了故障。
goal:
  en: Serve every page through both outages, and still leave the failing service alone.
  zh: 两次故障期间每个页面都要正常返回，同时不再给故障的服务增加压力。

scenario:
  duration: 32s
  load:
    - {rate: 50/s, arrivals: even}
  timeline:
    - {at: 4s, for: 8s, service: inventory, errors: 100%}
    - {at: 20s, for: 6s, service: price, errors: 100%}

checks:
  - expect: {during: 0s..3s, fresh: ">= 99%"}
  - expect: {during: 4s..16s, served: ">= 99%"}
    wrong:
      en: A call that the breaker blocks is not a call that failed. It takes another path, and nothing catches it there.
      zh: 被熔断器拦下的调用和失败的调用走的是两条路径，前一条路径上没有兜底。
  - expect: {during: 7s..12s, calls: {inventory: "< 10/s"}}
    wrong:
      en: Inventory is still called while it tries to restart. It needs a breaker that opens within a few seconds.
      zh: 库存服务重启期间仍在被调用。它需要一个几秒内就能打开的熔断器。
  - expect: {during: 17s..19s, fresh: ">= 99%"}
  - expect: {during: 20s..32s, served: ">= 99%"}
    wrong:
      en: Without a price, the whole page fails. The last known price, tagged as such, would do.
      zh: 取不到价格，整个页面就失败了。其实返回带降级标记的上一次价格就可以。
  - expect: {during: 23s..26s, calls: {price: "< 10/s"}}
    wrong:
      en: Price is still called while it is down. It needs its breaker too.
      zh: 价格服务故障期间仍在被调用。它同样需要熔断器。

start: |
  #en A fallback is one of:
  #en   off          none: the whole page fails
  #en   errors_only  for a call that was made and failed
  #en   on           for that, and for a call that a breaker or a limit blocked
  #zh fallback 可以是：
  #zh   off          没有兜底：整个页面失败
  #zh   errors_only  只接住已经发出但失败的调用
  #zh   on           同时接住被熔断或限流拦下的调用
  product:
    inventory:
      breaker: {error_ratio: 50%, window: 2s, min_calls: 20, open_for: 3s, probes: 5}
      fallback: errors_only
    price:
      breaker: {error_ratio: 50%, window: 2s, min_calls: 20, open_for: 3s, probes: 5}
      fallback: off

hints:
  - en: In the timeline, compare the row of failed pages with the rows of the breakers.
    zh: 在时间线里，把 failed（失败）那一行和 breaker（熔断器）那几行对照着看。
  - en: An open breaker does not make a page. It only turns a slow failure into a quick one, and something must catch that.
    zh: 熔断器打开并不会生成页面，它只是把缓慢的失败变成立即失败，还得有东西把失败接住。
  - en: Keep both breakers. Give each a fallback that covers blocked calls as well as failed ones.
    zh: 保留两个熔断器，给它们各配一个既能接住失败、也能接住拦截的兜底。

answer: |
  #en Every breaker is paired with a fallback for both paths.
  #zh 每个熔断器都配上覆盖两条路径的兜底。
  product:
    inventory:
      breaker: {error_ratio: 50%, window: 2s, min_calls: 20, open_for: 3s, probes: 5}
      fallback: on
    price:
      breaker: {error_ratio: 50%, window: 2s, min_calls: 20, open_for: 3s, probes: 5}
      fallback: on

lesson:
  en: The breaker protects the services, and the fallback protects the customer. Test them together, with the breaker open. Would it not be simpler to try a failed call again?
  zh: 熔断保护的是服务，降级保护的是顾客。两者要一起测试，而且要在熔断器打开时测。那么，调用失败后直接重试岂不更简单？
