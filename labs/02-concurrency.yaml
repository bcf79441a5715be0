title: {en: "Limiting: count the work in progress", zh: 限流：限制并发数}

story:
  en: |
    The rate limit is in place, and today's 60 requests a second are well within it. The product service has 30 workers, and a page holds one for about 0.1 s.

    From 4s to 14s, inventory takes 0.9 s longer to answer. Each page now holds its worker for a whole second. The rate limit sees nothing wrong, while requests pile up behind the workers.
  zh: |
    限流已经配好，今天每秒 60 个请求，没有超过阈值。商品服务有 30 个工作线程，每个页面占用一个线程约 0.1 秒。

    第 4 秒到第 14 秒，库存服务的响应慢了 0.9 秒，每个页面要占用线程整整 1 秒。QPS 限流看不出任何异常，请求却在线程后面越积越多。
goal:
  en: Let no request wait in a long queue, and still serve as many whole pages as the slow inventory allows.
  zh: 不让请求排长队；同时在库存变慢期间，仍然尽量多地返回完整页面。

scenario:
  duration: 20s
  stack:
    product: {workers: 30, latency: 20ms}
    inventory: {latency: 80ms}
  load:
    - {rate: 60/s, arrivals: even}
  timeline:
    - {at: 4s, for: 10s, link: product->inventory, toxic: latency, latency: 900ms}

checks:
  - expect: {during: 0s..4s, fresh: ">= 99%"}
  - expect: {during: 6s..14s, p99: "< 1.5s"}
    wrong:
      en: A page needs 1 s, and the rest is spent waiting for a worker. Too many requests are inside at once.
      zh: 生成页面只需要 1 秒，其余时间都在等线程。同时在处理的请求太多了。
  - expect: {during: 6s..13s, fresh: ">= 20/s"}
    wrong:
      en: Inventory is slow, but it does answer, and 30 workers could still build 30 whole pages a second.
      zh: 库存虽然慢，但仍能响应；30 个线程每秒本可以生成 30 个完整页面。
  - expect: {during: 16s..20s, fresh: ">= 99%"}

start: |
  gateway:
    route: {rate: 70/s, burst: 10}

  product:
    #en The most requests that may be in progress at once: a whole number, or off.
    #en Any more are refused.
    #zh 最多允许多少个请求同时在处理：写一个整数，或者 off。超出的请求会被拒绝。
    concurrency: off

hints:
  - en: A lower rate would refuse customers while all is well. Look at how many requests the product service held at once.
    zh: 调低 QPS 阈值会在一切正常时也拒绝顾客。看看商品服务最多同时积压了多少请求。
  - en: Work in progress = rate × time. That is 60 × 0.1 = 6 on a good day, and 60 × 1 = 60 now.
    zh: 并发数 = 每秒请求数 × 耗时。平时是 60 × 0.1 = 6，现在是 60 × 1 = 60。
  - en: Set concurrency to about the number of workers. A request beyond that could only wait.
    zh: 把 concurrency 设成和线程数差不多。再多放进来的请求也只能排队。

answer: |
  gateway:
    route: {rate: 70/s, burst: 10}

  product:
    #en One request for each worker, so nothing queues.
    #zh 一个线程对应一个请求，就不会排队。
    concurrency: 30

lesson:
  en: A rate limit stops a flood, and a cap on concurrency stops a pile-up. You need both. Still, half the customers were refused because one part of the page was slow. Why wait for that part at all?
  zh: QPS 限流挡住洪峰，并发数限流防止积压，两者都需要。不过，只因页面的一部分变慢，就有一半顾客被拒绝了。何必非等这一部分不可？
