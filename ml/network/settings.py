from pydantic import BaseModel
class NetworkSettings(BaseModel):
    pass
