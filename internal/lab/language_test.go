package lab_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/faultshop/faultshop/internal/lab"
)

const han = `\p{Han}`

func expectBoth(g Gomega, text lab.Text) {
	g.Expect(text.English).To(And(MatchRegexp(`[a-zA-Z]`), Not(MatchRegexp(han))), "the English of %q", text.Chinese)
	g.Expect(text.Chinese).To(MatchRegexp(han), "the Chinese of %q", text.English)
}

func TestEveryLabIsInBothLanguages(t *testing.T) {
	eachLab(t, func(t *testing.T, l lab.Lab) {
		g := NewWithT(t)
		g.Expect(len(l.Hints)).To(BeNumerically(">=", 3))
		texts := append([]lab.Text{l.Title, l.Story, l.Goal, l.Lesson}, l.Hints...)
		for _, c := range l.Checks {
			if c.Wrong != (lab.Text{}) {
				texts = append(texts, c.Wrong)
			}
		}
		for _, document := range []lab.Document{l.Start, l.Answer} {
			texts = append(texts, lab.Text{English: document.In(lab.English), Chinese: document.In(lab.Chinese)})
			// Each comment is some lines of English, then some of Chinese.
			g.Expect(regexp.MustCompile(`( *#en .*\n)+( *#zh .*\n)+`).ReplaceAllString(string(document), "")).NotTo(ContainSubstring("#"))
		}
		for _, text := range texts {
			expectBoth(g, text)
		}
	})
}

// The messages are the arguments of calls to Language.T.
func TestEveryMessageIsInBothLanguages(t *testing.T) {
	g := NewWithT(t)
	files, _ := filepath.Glob("*.go")
	verbs, messages := regexp.MustCompile(`%[.\d]*[a-z]`), 0
	for _, name := range append(files, "../../cmd/faultshop/lab.go") {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		g.Expect(err).NotTo(HaveOccurred())
		for node := range ast.Preorder(file) {
			if text, ok := message(node); ok {
				messages++
				expectBoth(g, text)
				g.Expect(verbs.FindAllString(text.Chinese, -1)).To(Equal(verbs.FindAllString(text.English, -1)), text.English)
			}
		}
	}
	g.Expect(messages).To(BeNumerically(">", 40))
}

func message(node ast.Node) (text lab.Text, ok bool) {
	call, ok := node.(*ast.CallExpr)
	if !ok || len(call.Args) != 2 {
		return text, false
	}
	method, isMethod := call.Fun.(*ast.SelectorExpr)
	english, isEnglish := call.Args[0].(*ast.BasicLit)
	chinese, isChinese := call.Args[1].(*ast.BasicLit)
	if !isMethod || method.Sel.Name != "T" || !isEnglish || !isChinese {
		return text, false
	}
	text.English, _ = strconv.Unquote(english.Value)
	text.Chinese, _ = strconv.Unquote(chinese.Value)
	return text, !strings.HasPrefix(text.English, "#zh") // the marks on a Document's comments are no message
}

func TestChooseLanguage(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		asked, lcAll, lang string
		want               lab.Language
	}{
		{"", "", "", lab.English},
		{"", "", "zh_CN.UTF-8", lab.Chinese},
		{"", "C", "zh_CN.UTF-8", lab.English},
		{"", "", "de_DE.UTF-8", lab.English},
		{"en", "zh_CN", "", lab.English},
		{"ZH-cn", "en_US", "", lab.Chinese},
	} {
		env := map[string]string{"LC_ALL": c.lcAll, "LANG": c.lang}
		g.Expect(lab.ChooseLanguage(c.asked, func(key string) string { return env[key] })).To(Equal(c.want), "%+v", c)
	}
	_, err := lab.ChooseLanguage("fr", func(string) string { return "" })
	g.Expect(err).To(MatchError(ContainSubstring("en (English) or zh")))
}
