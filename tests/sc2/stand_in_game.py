"""Stands in for the StarCraft II program: it speaks the game's protocol, but its combat is made up.

Marines that are told to attack hit for 15, and the enemy never acts. The file $SC2PATH/fault, if any,
makes the next `step` request go wrong once.
"""

import argparse
import os
import time
from itertools import count
from pathlib import Path

from s2clientprotocol import sc2api_pb2 as api
from websockets.sync.server import serve

ALLY_TYPE, ENEMY_TYPE, ATTACK = 1970, 48, 23
FAULT = Path(os.environ["SC2PATH"], "fault")


class Game:
    def __init__(self):
        self.tags, self.units, self.status = count(1), {}, api.launched

    def spawn(self):
        for owner, kind, x in ((1, ALLY_TYPE, 14), (2, ENEMY_TYPE, 18)):
            for y in (15, 16, 17):
                unit = {
                    "owner": owner,
                    "unit_type": kind,
                    "pos": {"x": x, "y": y},
                    "health": 45,
                    "health_max": 45,
                }
                self.units[next(self.tags)] = unit

    def answer(self, request):
        response = api.Response(id=request.id)
        kind = request.WhichOneof("request")
        getattr(response, kind).SetInParent()
        if kind == "create_game":
            self.status = api.init_game
        elif kind == "join_game":
            self.status = api.in_game
            self.spawn()
        elif kind == "game_info":
            start = response.game_info.start_raw
            start.map_size.x = start.map_size.y = 32
            start.playable_area.p0.x = start.playable_area.p0.y = 2
            start.playable_area.p1.x = start.playable_area.p1.y = 30
            start.pathing_grid.bits_per_pixel, start.pathing_grid.data = 1, b"\xff" * 128
            start.terrain_height.data = bytes(1024)
        elif kind == "observation":
            for tag, unit in self.units.items():
                response.observation.observation.raw_data.units.add(tag=tag, **unit)
        elif kind == "action":
            for command in (action.action_raw.unit_command for action in request.action.actions):
                if command.ability_id == ATTACK and command.target_unit_tag in self.units:
                    self.units[command.target_unit_tag]["health"] -= 15
        elif kind == "debug":
            self.units.clear()
        elif kind == "step":
            self.go_wrong(response)
            self.units = {tag: unit for tag, unit in self.units.items() if unit["health"] > 0}
            if not self.units:
                self.spawn()
        response.status = self.status
        return response

    def go_wrong(self, response):
        if FAULT.exists():
            fault = FAULT.read_text()
            FAULT.unlink()
            if fault == "crash":
                os._exit(1)
            if fault == "hang":
                time.sleep(600)
            response.error.append(fault)


def play(socket):
    game = Game()
    while True:
        # pysc2 sends its binary requests in text frames.
        request = api.Request.FromString(socket.recv(decode=False))
        socket.send(game.answer(request).SerializeToString())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("-port", type=int)
    with serve(play, "127.0.0.1", parser.parse_known_args()[0].port, ping_interval=None) as server:
        server.serve_forever()
