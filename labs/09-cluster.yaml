title: {en: "Cluster limits: one quota, three gateways", zh: 集群限流：三个网关，一份配额}

story:
  en: |
    The shop may take 150 requests a second, so each of three gateways admits 50. But long-lived connections send eight requests in ten to the first gateway. At 130 a second, it refuses customers while its neighbours idle.

    From 4s a sale brings 360 a second. The gateways can share a count in Redis, but Redis has its bad days too: today, from 9s to 13s.
  zh: |
    系统每秒可以接受 150 个请求，于是三个网关各放行 50 个。可是由于长连接，八成请求都落在第一个网关上。每秒才 130 个请求，它就开始拒绝顾客，另外两个却很空闲。

    第 4 秒起大促开始，每秒 360 个请求。网关可以通过 Redis 共用一个计数，但 Redis 也会出故障：今天是第 9 秒到第 13 秒。
goal:
  en: Have the gateways admit 150 a second in all, wherever the traffic lands. Without Redis, stay open and stay within the quota.
  zh: 无论流量落在哪里，网关合计每秒放行 150 个。Redis 故障时，既不能停业，也不能超出配额。

scenario:
  duration: 18s
  stack:
    gateway: {instances: 3, weights: [8, 1, 1]}
  load:
    - {for: 4s, rate: 130/s, arrivals: even}
    - {at: 4s, rate: 360/s, arrivals: even}
  timeline:
    - {at: 9s, for: 4s, link: gateway->redis, toxic: down}

checks:
  - expect: {during: 0s..4s, fresh: ">= 99%"}
    wrong:
      en: The total is under the quota, yet customers are turned away. The busy gateway cannot use what the idle ones leave.
      zh: 总量没有超过配额，却有顾客被拒绝。繁忙的网关用不上空闲网关剩下的配额。
  - expect: {during: 6s..9s, fresh: 135/s..160/s, rejected_by: {gateway: ">= 50%"}}
    wrong:
      en: In the sale, the gateways together should admit about 150 a second, and refuse the rest themselves.
      zh: 大促期间，网关合计每秒应放行约 150 个请求，其余的由网关自己拒绝。
  - expect: {during: 10s..13s, fresh: 90/s..160/s}
    wrong:
      en: Without Redis, the gateways should neither shut the shop nor admit everyone.
      zh: Redis 故障时，网关既不该全部拒绝，也不该全部放行。
  - expect: {during: 16s..18s, fresh: 135/s..160/s}
    wrong:
      en: Redis is back, and the shop should be serving its whole quota, and no more.
      zh: Redis 已经恢复，系统应当用满配额，但不超出。

start: |
  gateway:
    #en scope is instance (each gateway admits this rate) or cluster (they share it, in Redis).
    #zh scope 可以是 instance（每个网关各放行这么多）或 cluster（通过 Redis 共用这份配额）。
    route: {rate: 50/s, burst: 20, scope: instance}
    #en What a cluster limit does when Redis does not answer: reject (everything),
    #en admit (everything), or local_share (each gateway admits its part of the rate).
    #zh Redis 无响应时集群限流怎么办：reject（全部拒绝）、admit（全部放行），
    #zh 或 local_share（每个网关按自己那一份放行）。
    redis_down: reject

hints:
  - en: No rate for each gateway can be right. One that suits the busy gateway lets too much through when all three are busy.
    zh: 单机阈值怎么设都不对：适合繁忙网关的阈值，在三个网关都忙时就会放行过多。
  - en: With cluster scope, the rate is the total for all the gateways.
    zh: scope 为 cluster 时，rate 指的是所有网关的总量。
  - en: The limit now depends on Redis, so it needs a fallback of its own, and one that is local.
    zh: 现在限流依赖 Redis 了，所以它自己也需要兜底，而且得是本地的兜底。

answer: |
  gateway:
    route: {rate: 150/s, burst: 20, scope: cluster}
    #en Without Redis, each gateway goes back to a third.
    #zh Redis 故障时，每个网关退回到三分之一的配额。
    redis_down: local_share

lesson:
  en: A shared count is exact under any skew, and is one more thing that can fail. Decide beforehand what happens then. In the last lab, nobody will tell you what is wrong.
  zh: 集中计数不怕流量倾斜，但也多了一个可能故障的环节，要事先想好它故障时怎么办。最后一个实验里，没有人会告诉你哪里出了问题。
