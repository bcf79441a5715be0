module github.com/faultshop/faultshop/examples/gobreaker

go 1.26.0

require github.com/sony/gobreaker/v2 v2.4.0
