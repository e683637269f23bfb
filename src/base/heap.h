// The frontier of a search for cheapest paths. The heap starts at index 1, and its owner gives it room.
#ifndef OST_BASE_HEAP_H
#define OST_BASE_HEAP_H

typedef struct ost_front {
    float cost;
    int voxel;
} ost_front;

static inline void ost_heap_push(ost_front *heap, int *size, ost_front added) {
    int at = ++*size;
    for (; at > 1 && heap[at / 2].cost > added.cost; at /= 2) {
        heap[at] = heap[at / 2];
    }
    heap[at] = added;
}

// Sinks the hole to the bottom without a branch to mispredict, then lets the last entry rise from there.
static inline ost_front ost_heap_pop(ost_front *heap, int *size) {
    ost_front top = heap[1], last = heap[(*size)--];
    int at = 1;
    for (int child = 2; child <= *size; at = child, child *= 2) {
        child += (child < *size) & (heap[child + 1].cost < heap[child].cost);
        heap[at] = heap[child];
    }
    at--;
    ost_heap_push(heap, &at, last);
    return top;
}

#endif
