package overlay_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/scenario"
	"github.com/faultshop/faultshop/rules"
)

func TestSlipsOfTheKeyboardAreNamedWithTheirLine(t *testing.T) {
	for _, c := range []struct{ text, line, cause string }{
		{"gateway：\n  route: off\n", "1", `"：" is a full-width`},
		{"gateway:\n  route：off\n", "2", `type ": "`},
		{"gateway:\n  route：\n    # a\n    # b\n    rate: 5/s\n", "2", `"：" is a full-width`},
		{"gateway:\r\n  route:\r\n    rate: 5/s\r\n    burst： 5\r\n", "4", `"：" is a full-width`},
		{"# 注释：随便写，\ngateway:\n  route: {rate: 5/s，burst: 5} # 突发\n", "3", `"，" is a full-width`},
		{"gateway:\n  route: {rate：5/s}\n", "2", `"：" is a full-width`},
		{"gateway:\n  route: ｛rate: 5/s｝\n", "2", `type "{"`},
		{"product:\n  concurrency: ５０\n", "2", `type "5"`},
		{"product:\n  price: {timeout: 0。5s}\n", "2", `type "."`},
		{"product:\n  price:\n    fallback: on\n  \u3000\u3000concurrency: 5\n", "4", "full-width (全角) space"},
		{"product:\n\u00a0\u00a0concurrency: 5\n", "2", "no-break space"},
		{"product:\n\tconcurrency: 5\n", "2", "a tab"},
		{"product:\n  concurrency:5\n", "2", "a space after the colon"},
		{"product:\n  limit: off\n  concurrency:5\n", "3", "a space after the colon"},
		{"```yaml\nproduct: off\n```\n", "1", "Markdown fence"},
		{"product: off\n# \xcf\xde\xc1\xf7\n", "2", "not UTF-8"},
	} {
		_, err := rules.Parse("r.yaml", []byte(c.text))
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("r.yaml:"+c.line+": "), ContainSubstring(c.cause))), c.text)
	}
}

func TestChineseProseIsNoSlip(t *testing.T) {
	g := NewWithT(t)
	for _, about := range []string{"about: Redis：挂了，怎么办？\n", "about: |\n  \u3000\u3000第一段\n  Redis：down\n"} {
		_, err := scenario.Parse("s.yaml", []byte(about+"duration: 1s\nload: [{rate: 5/s}]\n"))
		g.Expect(err).NotTo(HaveOccurred())
		_, err = scenario.Parse("s.yaml", []byte(about+"load: [{rate: 5/s\n"))
		g.Expect(err).To(MatchError(Not(ContainSubstring("full-width"))))
	}
}
