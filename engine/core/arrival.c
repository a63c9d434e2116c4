#include "core/arrival.h"

/* Above the error in reading two clocks one after the other. */
#define SMALLEST_STEP (50 * US)
/* Above the time that a packet usually waits between the NIC and the driver. */
#define SMALLEST_NIC_STEP (20 * MS)

void arrival_sync(struct arrival_clock *clock, int64_t utc_offset, int64_t now)
{
    if (clock->utc_offset == 0) {
        clock->utc_offset = utc_offset;
    } else if (abs_i64(utc_offset - clock->utc_offset) > SMALLEST_STEP) {
        clock->earlier_offset = clock->utc_offset;
        clock->utc_offset = utc_offset;
        clock->stepped_at = now;
        clock->steps++;
    }
}

int64_t arrival_from_kernel(const struct arrival_clock *clock, int64_t utc, int64_t now)
{
    int64_t time = utc - clock->utc_offset;
    if (UNLIKELY(clock->steps && now - clock->stepped_at < SECOND)) {
        /* The packet may have been stamped before the step. */
        int64_t earlier = utc - clock->earlier_offset;
        if (earlier <= clock->stepped_at && abs_i64(now - earlier) < abs_i64(now - time))
            return earlier;
    }
    return time;
}

int64_t arrival_refine(struct arrival_clock *clock, int64_t kernel_time, int64_t nic_stamp)
{
    if (nic_stamp) {
        int64_t ahead = nic_stamp - kernel_time;
        bool went_back = nic_stamp < clock->nic_stamp;
        clock->nic_stamp = nic_stamp;
        /* The NIC's clock ran on, so the packet waited for a host that had stalled. */
        if (clock->hardware && !went_back && ahead < clock->nic_ahead - SMALLEST_NIC_STEP)
            return nic_stamp - clock->nic_base;
        if (!clock->hardware || abs_i64(ahead - clock->nic_ahead) > SMALLEST_NIC_STEP)
            clock->nic_base += ahead - clock->nic_ahead;
        clock->hardware = true;
        clock->nic_ahead = ahead;
    }
    return kernel_time + clock->nic_ahead - clock->nic_base;
}
