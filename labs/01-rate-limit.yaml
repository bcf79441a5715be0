title: {en: "Limiting: refuse what you cannot serve", zh: 限流：接不住的就拒绝}

story:
  en: |
    You run a shop. A request for a page passes nginx and the gateway, and reaches the product service, which asks three more services for the page's parts: inventory, price and recommend.

    The product service can build 100 pages a second, and usually gets 50. At 4s a flash sale brings 200 a second. Nothing crashes and nothing is refused: the requests simply queue, and every customer waits for seconds, even after the sale is over.
  zh: |
    你负责一家网店。页面请求先经过 nginx 和网关（gateway），再到商品服务（product）；商品服务向库存（inventory）、价格（price）、推荐（recommend）三个服务取数据，拼成页面。

    商品服务每秒能生成 100 个页面，平时每秒只来 50 个请求。第 4 秒秒杀开始，每秒涌来 200 个。没有服务崩溃，也没有请求被拒绝：请求只是排起长队，每位顾客都要等好几秒，秒杀结束了还在等。
goal:
  en: Keep pages fast during the sale, serve as many as you safely can, and refuse nobody at ordinary times.
  zh: 秒杀期间页面依然要快，在安全的前提下尽量多接待顾客；平时不拒绝任何人。

scenario:
  duration: 18s
  stack:
    product: {workers: 20, latency: 120ms} # with inventory's 80 ms, five pages a second each
    inventory: {latency: 80ms}
  load:
    - {rate: 50/s, arrivals: even}
    - {at: 4s, for: 8s, rate: 150/s}

checks:
  - expect: {during: 0s..4s, fresh: ">= 99%"}
  - expect: {during: 6s..12s, p99: "< 600ms"}
    wrong:
      en: More requests get in than the service can finish, so they queue. Admit fewer, and fewer at once.
      zh: 放进来的请求比服务能处理完的多，于是排起了队。少放一些，一次性放行的数量也要小。
  - expect: {during: 6s..12s, fresh: ">= 65/s"}
    wrong:
      en: Too few customers get a whole page. The service can build 100 a second, and you are wasting much of that.
      zh: 拿到完整页面的顾客太少。服务每秒能生成 100 个页面，不少容量被浪费了。
  - expect: {during: 13s..18s, fresh: ">= 99%"}

start: |
  gateway:
    #en A rate limit on the page, for all customers together. To switch it on, write
    #en   route: {rate: 10/s, burst: 5}
    #en with numbers of your own. rate is how many requests pass each second, and
    #en burst is how many may pass at once. The rest get "429 Too Many Requests".
    #zh 对这个页面的总请求量限流。要启用它，请写成
    #zh   route: {rate: 10/s, burst: 5}
    #zh 并换上你自己的数字。rate 是每秒放行的请求数，burst 是一次最多放行的数量。
    #zh 其余请求会收到 "429 Too Many Requests"。
    route: off

hints:
  - en: A queue grows whenever more comes in than goes out. What is the most that can go out?
    zh: 只要进来的比出去的多，队列就会变长。每秒最多能出去多少？
  - en: The rate must be above the usual 50 a second, and below the capacity of 100.
    zh: 阈值要高于平时的每秒 50 个，又要低于每秒 100 个的容量。
  - en: "Replace `route: off` with a rate of about 70% of capacity, and a burst smaller than the service's 20 workers."
    zh: "把 `route: off` 换成限流规则：rate 取容量的 70% 左右，burst 小于服务的 20 个工作线程。"

answer: |
  gateway:
    #en 70% of capacity leaves room for a bad day.
    #zh 取容量的 70%，给意外留出余量。
    route: {rate: 70/s, burst: 10}

lesson:
  en: A limit stands at the entrance, takes its number from your own capacity, and refuses the excess at once. But it counts only arrivals. What if the same number arrive, and each takes longer?
  zh: 限流位于入口，依据是自己的容量，动作是立即拒绝多余的请求。但它只数到达的请求。如果请求数没变，每个请求却变慢了呢？
