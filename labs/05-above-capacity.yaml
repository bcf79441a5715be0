title: {en: "Conflict 1: a limit above capacity", zh: 冲突一：阈值高于容量}

story:
  en: |
    The shop has grown to two gateways and two product instances. It has a rate limit, copied from another team's config, which has never refused a request. Everyone takes that for good news.

    A load test of the whole shop found pages as fast as ever at 150 a second, and a queue that never stopped growing at 160. Tonight's sale brings 240 a second from 4s on. At 10s a backup job starts on the same machines, and takes a fifth of their capacity.
  zh: |
    网店扩容到了两个网关、两个商品服务实例。限流规则是从别的团队抄来的，从来没有拒绝过请求，大家都觉得这是好事。

    对整个系统的压测表明：每秒 150 个请求时页面和平时一样快，到 160 个时队列就不停增长。今晚大促，从第 4 秒起每秒 240 个请求。第 10 秒，同一批机器上的备份任务启动，占走五分之一的容量。
goal:
  en: Keep pages fast through both the sale and the backup, without wasting the shop's capacity.
  zh: 大促和备份期间页面都要保持快速，同时不浪费容量。

scenario:
  duration: 20s
  stack:
    gateway: {instances: 2}
    product: {instances: 2, workers: 15, latency: 120ms} # with inventory's 80 ms, 150 pages a second in all
    inventory: {latency: 80ms}
  load:
    - {rate: 80/s, arrivals: even}
    - {at: 4s, rate: 160/s}
  timeline:
    - {at: 10s, service: product, capacity_cut: 20%}

checks:
  - expect: {during: 0s..4s, fresh: ">= 99%"}
  - expect: {during: 6s..10s, p99: "< 600ms"}
    wrong:
      en: The gateways together admit more than the shop can build. A limit that is never reached protects nothing.
      zh: 两个网关合计放行的请求超过了系统容量。永远达不到的阈值起不到任何保护作用。
  - expect: {during: 14s..20s, p99: "< 600ms"}
    wrong:
      en: With the backup running, the shop has less capacity than in the load test, and the limit leaves no room for that.
      zh: 备份任务运行时，系统容量比压测时小，而阈值没有为此留出余量。
  - expect: {during: 6s..20s, fresh: ">= 90/s"}
    wrong:
      en: Too few customers get a whole page. Even during the backup, the shop can build 120 a second.
      zh: 拿到完整页面的顾客太少。即使在备份期间，系统每秒也能生成 120 个页面。

start: |
  gateway:
    #en Each gateway counts for itself, and admits this much.
    #zh 每个网关各自计数，各自放行这么多。
    route: {rate: 250/s, burst: 50}

hints:
  - en: The number must come from the load test, and from nowhere else.
    zh: 阈值只能来自压测，不能来自别处。
  - en: The load test had the machines to itself. Take 70% of what it found.
    zh: 压测时没有别的任务争抢资源。取压测结果的 70%。
  - en: That is the total, and two gateways each apply the rule. A large burst makes a queue too.
    zh: 算出来的是总量，而这条规则由两个网关各自执行。burst 太大同样会造成排队。

answer: |
  gateway:
    #en 150/s measured, × 0.7, ÷ 2 gateways.
    #zh 压测得到每秒 150 个，乘以 0.7，再除以 2 个网关。
    route: {rate: 52/s, burst: 5}

lesson:
  en: A limit that nobody measured is no limit. Measure, leave a margin, and divide by those who count. Next, a breaker that works perfectly, and takes the shop down.
  zh: 没经过压测的阈值等于没有限流。先测量，再留余量，最后除以计数的实例数。下一个实验：熔断器工作得完全正确，网店却因此瘫痪。
