#include <upsweep.h>

#include <cstdio>
#include <vector>

int main()
{
    const std::vector<int> values(1000000, 2);
    ups_reduce_desc desc = {};
    desc.type = UPS_I32;
    ups_device *device = nullptr;
    ups_plan plan = 0;
    int sum = 0;
    if (ups_device_open(&device, "cpu") != UPS_OK ||
        ups_plan_reduce(&plan, device, &desc) != UPS_OK ||
        ups_reduce(plan, &sum, values.data(), values.size(), nullptr) != UPS_OK) {
        std::puts(ups_last_error());
        return 1;
    }
    std::printf("%d\n", sum);
    return ups_plan_destroy(plan) != UPS_OK || ups_device_close(device) != UPS_OK;
}
