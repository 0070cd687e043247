#include "analysis/phases/timeline.h"

#include <math.h>
#include <string.h>

static void merge_neighbours(struct timeline *timeline)
{
    struct timeline_point *points = timeline->points.items;
    timeline->points.count /= 2;
    for (size_t i = 0; i < timeline->points.count; i++)
        points[i] = (struct timeline_point){(points[2 * i].taken + points[2 * i + 1].taken) / 2,
                                            (points[2 * i].missed + points[2 * i + 1].missed) / 2};
    timeline->merges++;
}

void timeline_add(struct timeline *timeline, double taken_share, double missed_share)
{
    timeline->open_taken += taken_share;
    timeline->open_missed += missed_share;
    if (++timeline->open_samples >> timeline->merges == 0)
        return;
    double samples = (double)timeline->open_samples;
    *array_push(&timeline->points) = (struct timeline_point){
        (float)(timeline->open_taken / samples), (float)(timeline->open_missed / samples)};
    timeline->open_samples = 0;
    timeline->open_taken = timeline->open_missed = 0;
    if (timeline->points.count == TIMELINE_POINTS)
        merge_neighbours(timeline);
}

struct sparkline timeline_sparkline(const struct timeline *timeline)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    size_t count = timeline->points.count, width = MIN(count, SPARKLINE_WIDTH);
    struct sparkline line = {{0}};
    char *end = line.text;
    for (size_t bar = 0; bar < width; bar++) {
        size_t first = bar * count / width, last = (bar + 1) * count / width;
        double sum = 0;
        for (size_t i = first; i < last; i++)
            sum += timeline->points.items[i].taken;
        /* An even split falls inside a level, so that noise around it draws flat. */
        size_t level = (size_t)lround(sum / (double)(last - first) * 6.6);
        end = stpcpy(end, bars[level]);
    }
    return line;
}
