"""A replica that follows the cluster while another leads, at times far behind, and then takes over."""

import asyncio

from tests.simulation.process import Process


class Standby(Process):
    """The catching up is modelled. What the listeners and the cache make of it is real."""

    def __init__(self, world):
        super().__init__(world)
        self.has_lease = asyncio.Event()
        self._dice = world.scenario.dice(f"standby since {world.now()}")
        self._dispatcher.stand_by()

    async def _fill_the_cache(self):
        for watch in self.watches.values():
            watch.relist()
        lagging = self._world.spawn(self._lag())
        try:
            await self.has_lease.wait()
        finally:
            lagging.cancel()
        self._dispatcher.tidy()
        await self._begin_term()
        self._world.figures["takeovers by a standby that lagged"] += not all(w.current for w in self.watches.values())
        await self.catch_up()
        self._dispatcher.take_over()
        self._cache.repeat_unreleased()

    async def catch_up(self):
        for watch in self._dice.sample(list(self.watches.values()), len(self.watches)):
            watch.overtake(by_listing=self._dice.random() < 0.3)
            await asyncio.sleep(0.05)

    async def _lag(self):
        dice, tick = self._dice, self._world.scenario.tick
        while self._world.stormy:
            await asyncio.sleep(dice.expovariate(2 / tick))
            self._dispatcher.tidy()
            for watch in self.watches.values():
                if dice.random() < 0.2:
                    dice.choice((watch.stall, watch.stall, watch.expire))(2 * tick * dice.random())
