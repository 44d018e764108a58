"""Stands in for the StarCraft II program: it speaks the game's protocol, but its combat is made up.

Every unit has 45 life and hits for 15 when told to attack. Nobody moves, and the enemy never acts. SMAC's map
makes three marines a side, and SMACv2's only what it is asked for. The file $SC2PATH/fault, if any, makes the
next `step` request go wrong once.
"""

import argparse
import os
import time
from itertools import count
from pathlib import Path

from s2clientprotocol import sc2api_pb2 as api
from websockets.sync.server import serve

ALLY_TYPE, ENEMY_TYPE, ATTACK = 1970, 48, 23
N_TYPES = ALLY_TYPE + 9
FAULT = Path(os.environ["SC2PATH"], "fault")


class Game:
    def __init__(self):
        self.tags, self.units, self.status = count(1), {}, api.launched

    def spawn(self):
        if not self.makes_units:
            return
        for owner, kind, x in ((1, ALLY_TYPE, 14), (2, ENEMY_TYPE, 18)):
            for y in (15, 16, 17):
                self.create(owner, kind, x, y)

    def create(self, owner, kind, x, y):
        unit = {"owner": owner, "unit_type": kind, "pos": {"x": x, "y": y}, "health": 45, "health_max": 45}
        self.units[next(self.tags)] = unit

    def answer(self, request):
        response = api.Response(id=request.id)
        kind = request.WhichOneof("request")
        getattr(response, kind).SetInParent()
        if kind == "create_game":
            self.status = api.init_game
            self.makes_units = "32x32_flat" not in request.create_game.local_map.map_path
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
        elif kind == "data":
            for unit_id in range(N_TYPES):
                response.data.units.add(unit_id=unit_id)
        elif kind == "debug":
            for command in request.debug.debug:
                if command.HasField("create_unit"):
                    asked = command.create_unit
                    self.create(asked.owner, asked.unit_type, asked.pos.x, asked.pos.y)
                else:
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
