title: {en: "Conflict 4: three limits that count the same thing", zh: 冲突四：三层限流数的是同一件事}

story:
  en: |
    nginx, the gateway and the product service each limit the total rate: to 250, 150 and 70 a second. Only the last ever acts, and it refuses shoppers as readily as anyone else.

    Shoppers send 40 requests a second in all. One VIP sends 12 a second. Until 6s a scraper sends 100 a second from one address, with a new account each time. From 6s to 12s six greedy users send 15 a second each. From 13s on, inventory can answer only 25 calls a second.
  zh: |
    nginx、网关、商品服务都在限制总 QPS，阈值分别是 250、150 和 70。真正生效的只有最后一个，而它拒绝起正常顾客来毫不留情。

    正常顾客（shoppers）合计每秒 40 个请求，一位 VIP 每秒 12 个。前 6 秒，一个爬虫（scraper）从同一个 IP 每秒发 100 个请求，每次换一个账号。第 6 到 12 秒，六个刷接口的用户（greedy）每人每秒发 15 个。第 13 秒起，库存服务每秒只能处理 25 次调用。
goal:
  en: Give each layer the job that only it can do, so that shoppers and the VIP do not pay for the others.
  zh: 让每一层只做它才能做的事，不让正常顾客和 VIP 替别人受罪。

scenario:
  duration: 20s
  stack:
    inventory: {workers: 20, latency: 80ms}
  load:
    - {name: shoppers, rate: 40/s, arrivals: even}
    - {name: vip, rate: 12/s, users: 1, vip: 100%, arrivals: even}
    - {name: scraper, for: 6s, rate: 100/s, addresses: 1}
    - {name: greedy, at: 6s, for: 6s, rate: 90/s, users: 6}
  timeline:
    - {at: 13s, service: inventory, capacity_cut: 90%}

checks:
  - expect: {during: 0s..12s, load: shoppers, fresh: ">= 98%"}
    wrong:
      en: Ordinary shoppers are turned away. A limit on the total cannot tell them from those who use it up.
      zh: 正常顾客被拒绝了。限制总量的规则分不清他们和耗尽配额的人。
  - expect: {during: 0s..12s, load: vip, fresh: ">= 98%"}
    wrong:
      en: The VIP is turned away. Every limit on the way must allow that customer 12 a second.
      zh: VIP 被拒绝了。沿途每一层都必须允许这位顾客每秒 12 个请求。
  - expect: {during: 1s..6s, load: scraper, rejected_by: {nginx: ">= 60%"}}
    wrong:
      en: The scraper gets past the front door. Its accounts all differ, but one thing about it never does.
      zh: 爬虫闯过了第一道门。它的账号每次都不同，但有一样东西始终不变。
  - expect: {during: 8s..12s, load: greedy, served: 10/s..50/s}
    wrong:
      en: The greedy users should each get a fair few pages a second, neither all that they ask for nor none. Only the gateway knows who they are.
      zh: 刷接口的用户每人每秒应当只拿到几个页面，既不是要多少给多少，也不是一个不给。只有网关知道他们是谁。
  - expect: {during: 16s..20s, p99: "< 1.5s", fresh: ">= 18/s"}
    wrong:
      en: Inventory can still answer 25 calls a second, if no long queue forms in front of it. No rate limit can see that queue.
      zh: 只要前面不排长队，库存服务每秒仍能处理 25 次调用。任何 QPS 限流都看不到这条队列。

start: |
  nginx:
    #en key is global (one count for everyone) or address (one for each client address).
    #zh key 可以是 global（所有人共用一个计数）或 address（每个 IP 各自计数）。
    limit_req: {key: global, rate: 250/s, burst: 20}

  gateway:
    route: {rate: 150/s}
    #en A limit for each user who is logged in, as in {normal: 1/s, vip: 2/s}.
    #zh 按登录用户限流，例如 {normal: 1/s, vip: 2/s}。
    per_user: off

  product:
    #en A rate limit, or off.
    #zh QPS 限流，也可以写 off。
    limit: {rate: 70/s, burst: 10}
    concurrency: off

hints:
  - en: What does each layer know that the others do not? nginx sees addresses, the gateway sees users, and the service sees its own work in progress.
    zh: 每一层各自知道什么？nginx 看得到 IP，网关看得到用户，服务看得到自己正在处理多少请求。
  - en: Limit each address at nginx, above the VIP's 12 a second. Limit each user at the gateway, with a higher rate for VIPs.
    zh: 在 nginx 按 IP 限流，阈值要高于 VIP 的每秒 12 个；在网关按用户限流，给 VIP 更高的阈值。
  - en: Switch off the product service's rate limit, and cap its concurrency instead. At 25 calls a second, a queue of 20 is under a second long.
    zh: 关掉商品服务的 QPS 限流，改为限制并发数。每秒处理 25 次调用时，20 个请求排队不到 1 秒。

answer: |
  nginx:
    #en Addresses: stops the scraper.
    #zh 按 IP：挡住爬虫。
    limit_req: {key: address, rate: 20/s, burst: 20}

  gateway:
    route: off
    #en Users: stops the greedy, and spares the VIP.
    #zh 按用户：限制刷接口的人，照顾 VIP。
    per_user: {normal: 5/s, vip: 15/s}

  product:
    limit: off
    #en Work in progress: stops the pile-up.
    #zh 按并发数：防止积压。
    concurrency: 20

lesson:
  en: Of several limits on the same thing, only the lowest acts. Let each layer count something else. So far each gateway has counted alone. Is that still right when they get unequal traffic?
  zh: 多层限流数同一件事，只有最小的阈值起作用。每一层应当管不同的维度。到目前为止，每个网关都是各自计数。流量不均匀时，这样还对吗？
