module github.com/faultshop/faultshop/bench

go 1.26.0

require (
	github.com/alibaba/sentinel-golang v1.0.4
	github.com/failsafe-go/failsafe-go v0.9.8
	github.com/sony/gobreaker/v2 v2.4.0
	golang.org/x/time v0.15.0
	pgregory.net/rapid v1.3.0
)
