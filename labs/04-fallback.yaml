title: {en: "Fallback: a plan B that cannot fail", zh: 降级：不会失败的兜底}

story:
  en: |
    When a part of the page cannot be fetched, a fallback stands in for it. Three teams wrote one each, and none has been tried in earnest.

    At 3s a network switch starts to fail, and takes price and recommend with it. At 7s it cuts off inventory and Redis too. It is replaced at 12s. Some customers see an error, the app crashes for others, and meanwhile the dashboard says that all the stock figures are live.
  zh: |
    页面的某一部分取不到时，就用兜底值顶替，这就是降级。三个团队各写了一个兜底方案，但都没经过实战。

    第 3 秒，一台交换机开始出故障，价格和推荐服务连不上了；第 7 秒，库存服务和 Redis 也断了；第 12 秒交换机换好。有的顾客看到报错，有的 App 直接崩溃，监控上却显示库存数据一切正常。
goal:
  en: Serve every customer a page that the app can show, and that says which of its parts are not live.
  zh: 让每位顾客都拿到 App 能正常显示的页面，并且页面要标明哪些部分不是实时数据。

scenario:
  duration: 20s
  load:
    - {rate: 50/s, arrivals: even}
  timeline:
    - {at: 3s, for: 9s, link: product->price, toxic: down}
    - {at: 3s, for: 9s, link: product->recommend, toxic: down}
    - {at: 7s, for: 5s, link: product->inventory, toxic: down}
    - {at: 7s, for: 5s, link: product->redis, toxic: down}

checks:
  - expect: {during: 0s..2s, fresh: ">= 99%"}
  - expect: {during: 3s..12s, served: ">= 99%"}
    wrong:
      en: Customers get no page. A part has no fallback, or one that needs the very network that has failed.
      zh: 顾客拿不到页面。某个部分没有兜底，或者它的兜底恰恰依赖已经故障的网络。
  - expect: {nulls: "== 0"}
    wrong:
      en: Some pages have null where a part should be, and the app crashes on it. A fallback must be a value that can be shown.
      zh: 有些页面里某个部分是 null，App 会因此崩溃。兜底值必须是能直接展示的内容。
  - expect: {during: 8s..11s, tags: {inventory: ">= 99%"}}
    wrong:
      en: Inventory is out of reach, but these pages were not served with a tag that says so.
      zh: 库存服务已经连不上，但这段时间没有返回带降级标记的页面。
  - expect: {during: 17s..20s, fresh: ">= 99%"}

start: |
  #en A fallback is one of:
  #en   off          none: the whole page fails
  #en   null         the part is null
  #en   remote       the last answer, read from Redis
  #en   untagged     a value from the process's own memory, shown as if it were live
  #en   on           a value from the process's own memory, tagged as degraded
  #zh fallback 可以是：
  #zh   off          没有兜底：整个页面失败
  #zh   null         这一部分返回 null
  #zh   remote       从 Redis 读取上一次的结果
  #zh   untagged     使用进程内的本地值，当作实时数据返回
  #zh   on           使用进程内的本地值，并带上降级标记
  product:
    inventory:
      fallback: untagged
    price:
      fallback: remote
    recommend:
      fallback: null

hints:
  - en: Pages start to fail at 7s, not at 3s. What did a fallback need that was lost at 7s?
    zh: 页面从第 7 秒才开始失败，而不是第 3 秒。哪个兜底依赖的东西在第 7 秒断了？
  - en: Ask three things of each fallback. Does it call anyone? Can the customer's app show it? Can you tell that it was used?
    zh: 对每个兜底问三个问题：它有远程调用吗？App 能展示它吗？事后看得出用了兜底吗？
  - en: Each of the three fails one of those questions. Only one kind of fallback passes them all.
    zh: 三个兜底各有一个问题答不上来。只有一种兜底三个问题都能过关。

answer: |
  #en Local, fit to show, and tagged.
  #zh 纯本地、可展示、带标记。
  product:
    inventory:
      fallback: on
    price:
      fallback: on
    recommend:
      fallback: on

lesson:
  en: A fallback stands on the way back, is agreed with the business, and returns a local value that says what it is. You now have all three patterns. The next four labs are the ways in which they go wrong together.
  zh: 降级位于返回路径上，依据是业务方认可的方案，动作是返回带标记的本地值。三种模式你都见过了。接下来四个实验，是它们配合不当的四种典型冲突。
